import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PanelCommand } from '../../src/view/protocol';
import { run as runCommand } from '../host';
import { Icon } from './icon';

export interface MenuItem {
  readonly label: string;
  readonly hint?: string;
  readonly checked?: boolean;
  readonly startsGroup?: boolean;
  readonly run: () => void;
}

interface MenuProps {
  /** What the menu is for, where its button shows a value or an icon. */
  readonly label?: string;
  readonly items: readonly MenuItem[];
  readonly disabled?: boolean;
  readonly children: ComponentChildren;
}

export function item(label: string, command: PanelCommand, args?: object): MenuItem {
  return { label, run: () => runCommand(command, args) };
}

const EDGE_PX = 8;

export function Menu({ label, items, disabled, children }: MenuProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const close = (): void => {
    setOpen(false);
    button.current?.focus();
  };

  useLayoutEffect(() => {
    if (list.current === null) return;
    const overflow = list.current.getBoundingClientRect().right + EDGE_PX - window.innerWidth;
    list.current.style.left = `${Math.min(0, -overflow)}px`;
    list.current.querySelector('button')?.focus();
  }, [isOpen]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const buttons = [...(list.current?.querySelectorAll('button') ?? [])];
    const index = buttons.findIndex((candidate) => candidate === event.target);
    const target = { ArrowDown: (index + 1) % buttons.length, ArrowUp: index - 1, Home: 0, End: -1 }[
      event.key
    ];
    if (event.key === 'Escape') close();
    else if (target === undefined) return;
    else buttons.at(target)?.focus();
    event.preventDefault();
  };

  return (
    <div
      class="menu"
      onFocusOut={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOpen(false)
      }
    >
      <button
        ref={button}
        class="flat"
        title={label}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        disabled={disabled}
        onClick={() => setOpen(!isOpen)}
      >
        {children}
        <Icon name="chevron-down" />
      </button>
      {isOpen && (
        <div ref={list} role="menu" onKeyDown={onKeyDown}>
          {items.map(({ label: text, hint, checked, startsGroup, run }) => (
            <button
              role={checked === undefined ? 'menuitem' : 'menuitemcheckbox'}
              class={startsGroup ? 'starts-group' : undefined}
              aria-checked={checked}
              tabIndex={-1}
              onClick={() => {
                close();
                run();
              }}
            >
              <Icon name={checked ? 'check' : 'blank'} />
              <span>{text}</span>
              {hint && <span class="muted">{hint}</span>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
