import type { Signal } from '@preact/signals';
import type { VNode } from 'preact';

interface TabsProps<Name extends string> {
  readonly names: readonly Name[];
  readonly current: Signal<Name>;
  readonly badges?: Partial<Record<Name, number>>;
}

export function Tabs<Name extends string>({ names, current, badges }: TabsProps<Name>): VNode {
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent): void => {
    const step = { ArrowRight: 1, ArrowLeft: names.length - 1 }[key];
    if (step === undefined) return;
    const index = (names.indexOf(current.value) + step) % names.length;
    const tab = (currentTarget as HTMLElement).querySelectorAll('button')[index];
    tab?.focus();
    tab?.click();
  };
  return (
    <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          role="tab"
          aria-selected={name === current.value}
          tabIndex={name === current.value ? 0 : -1}
          onClick={() => (current.value = name)}
        >
          {name} {(badges?.[name] ?? 0) > 0 && <span class="badge">{badges?.[name]}</span>}
        </button>
      ))}
    </div>
  );
}
