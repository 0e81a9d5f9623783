/** The only file that knows the toolkit, which is archived upstream. */
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeProgressRing,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h, type VNode } from 'preact';
import { Icon } from './icon';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeProgressRing(), vsCodeTextField());

const element = h as (tag: string, props: object, ...children: VNode[]) => VNode;

interface ButtonProps {
  readonly onClick: () => void;
  readonly appearance?: 'primary' | 'secondary';
  readonly disabled?: boolean;
  readonly title?: string;
  readonly children: ComponentChildren;
}

export function Button({ appearance = 'secondary', onClick, ...props }: ButtonProps): VNode {
  return element('vscode-button', { ...props, appearance, onClick: () => props.disabled || onClick() });
}

interface SearchFieldProps {
  readonly label: string;
  readonly value: string;
  readonly onInput: (value: string) => void;
}

export function SearchField({ label, value, onInput }: SearchFieldProps): VNode {
  return element(
    'vscode-text-field',
    {
      class: 'search',
      value,
      placeholder: label,
      onInput: (event: Event) => onInput((event.target as HTMLInputElement).value),
    },
    <span class="visually-hidden">{label}</span>,
    <span slot="start">
      <Icon name="filter" />
    </span>,
  );
}

export function Spinner({ label }: { readonly label: string }): VNode {
  return element('vscode-progress-ring', { 'aria-label': label });
}
