import type { Signal } from '@preact/signals';
import type { VNode } from 'preact';

interface ChoiceProps<T extends string> {
  readonly label: string;
  readonly value: T;
  readonly options: readonly { readonly value: T; readonly label: string }[];
  readonly onChange: (value: T) => void;
}

export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>): VNode {
  return (
    <label class="field">
      {label}
      <select
        aria-label={label}
        value={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value as T)}
      >
        {options.map((option) => (
          <option value={option.value}>{option.label}</option>
        ))}
      </select>
    </label>
  );
}

interface NumberFieldProps {
  readonly label: string;
  readonly unit?: string;
  readonly max?: number;
  readonly value: Signal<number>;
}

/** What is typed counts once it is a number in range. Until then the last good value holds. */
export function NumberField({ label, unit, max = 1e9, value }: NumberFieldProps): VNode {
  return (
    <label class="field">
      {label}
      <input
        type="number"
        required
        min={0}
        max={max}
        step="any"
        defaultValue={String(value.peek())}
        onInput={({ currentTarget }) =>
          currentTarget.validity.valid && (value.value = currentTarget.valueAsNumber)
        }
      />
      {unit}
    </label>
  );
}
