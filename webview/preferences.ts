import { effect, type Signal, signal } from '@preact/signals';
import { vscode } from './host';

/** A signal that outlives the webview, which VS Code unloads whenever the panel is hidden. */
export function remembered<T>(name: string, initial: T): Signal<T> {
  const value = signal((vscode.getState()?.[name] as T | undefined) ?? initial);
  effect(() => vscode.setState({ ...vscode.getState(), [name]: value.value }));
  return value;
}
