import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon';
import { Spinner } from './toolkit';

interface PlaceholderProps {
  /** Without an icon, it shows that work is going on. */
  readonly icon?: string;
  readonly title: string;
  readonly text?: string;
  readonly children?: ComponentChildren;
}

export function Placeholder({ icon, title, text, children }: PlaceholderProps): VNode {
  return (
    <div class="placeholder">
      {icon === undefined ? <Spinner label={title} /> : <Icon name={icon} />}
      <h2>{title}</h2>
      {text && <p class="muted">{text}</p>}
      <div class="actions">{children}</div>
    </div>
  );
}
