import type { VNode } from 'preact';
import { NOTIFICATION_NAMES } from '../src/cache/methods';
import { countStates } from '../src/view/labels';
import { CLOCK_STEPS_MS, type ServerView } from '../src/view/protocol';
import { statusLabel } from '../src/view/status';
import { duration, visible } from '../src/view/text';
import { Icon } from './controls/icon';
import { Menu } from './controls/menu';
import { host, run } from './host';
import { isActive, now, rows, serverNames } from './store';

export function Header({ server }: { readonly server: ServerView }): VNode {
  const { name, main, skippedMs } = server;
  const choices = serverNames.value.map((choice) => ({
    label: visible(choice),
    checked: choice === name,
    run: (): void => void host.watch(choice),
  }));
  const listening =
    main.listening &&
    `Asked to hear of ${main.listening.asked}. Acknowledged: ${main.listening.acknowledged}.`;
  return (
    <header>
      <Menu
        label={`Server: ${visible(name)}`}
        items={[...choices, { label: 'Add Server…', startsGroup: true, run: () => run('addServer') }]}
      >
        <Icon name="server" />
        <h1>{visible(name)}</h1>
      </Menu>
      <span class="muted" title={[visible(server.endpoint), listening].filter(Boolean).join('\n')}>
        {statusLabel(main)}
      </span>
      <span class="spacer" />
      {skippedMs > 0 && <span class="tag simulated">clock +{duration(skippedMs)} (simulated)</span>}
      <Counts />
    </header>
  );
}

function Counts(): VNode {
  const { fresh, stale, fetching } = countStates(rows.value.byId.values(), now.value);
  return (
    <ul class="counts" aria-label="Entries by state">
      <li class="fresh">
        <Icon name="pass-filled" /> {fresh.toLocaleString('en')} fresh
      </li>
      <li class="expired">
        <Icon name="history" /> {stale.toLocaleString('en')} stale
      </li>
      <li class="fetching">
        <Icon name="sync" /> {fetching} fetching
      </li>
    </ul>
  );
}

export function Actions(): VNode {
  const disabled = !isActive.value;
  const notifications = NOTIFICATION_NAMES.map((notification) => ({
    label: notification.replace('notifications/', ''),
    run: (): void => run('simulateNotification', { notification }),
  }));
  const steps = CLOCK_STEPS_MS.map((ms) => ({
    label: `+${duration(ms)}`,
    run: (): void => run('advanceClock', { ms }),
  }));
  const more = [
    { label: 'Clear Cache', run: (): void => run('clearCache') },
    { label: 'Show Log', run: (): void => run('showLog') },
    { label: 'Restart Server', startsGroup: true, run: (): void => run('restart') },
    {
      label: disabled ? 'Connect to Server' : 'Disconnect',
      run: (): void => run(disabled ? 'connect' : 'disconnect'),
    },
  ];
  return (
    <div class="actions">
      <button class="flat" disabled={disabled} onClick={() => run('refetch')}>
        <Icon name="refresh" /> Refetch All
      </button>
      <button class="flat" disabled={disabled} onClick={() => run('readResource')}>
        <Icon name="file" /> Read Resource
      </button>
      <Menu items={notifications} disabled={disabled}>
        <Icon name="beaker" /> Simulate
      </Menu>
      <Menu items={steps}>
        <Icon name="watch" /> Advance Clock
      </Menu>
      <Menu label="More actions" items={more}>
        <Icon name="ellipsis" />
      </Menu>
    </div>
  );
}
