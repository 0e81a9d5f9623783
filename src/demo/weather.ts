import type { Prompt, ServerNotifier, Tool } from '@modelcontextprotocol/server';
import { DEMO_URIS } from './uris';

const MEASURES = ['temperature', 'rainfall', 'wind', 'humidity', 'pressure', 'visibility'];
const SKIES = ['clear', 'cloudy', 'rain', 'fog', 'windy'];
const TOPICS = ['storms', 'frost', 'heat', 'tides'];
const READING_EVERY_MS = 5_000;
const TOPIC_EVERY_MS = 20_000;

function tool(name: string, description: string, argument?: string, example?: string): Tool {
  const properties = argument === undefined ? {} : { [argument]: { type: 'string', default: example ?? '' } };
  return {
    name,
    description,
    inputSchema: { type: 'object', properties, required: Object.keys(properties) },
  };
}

const measuring = (verb: string, description: string) => (measure: string) =>
  tool(`${verb}_${measure}`, `${description} ${measure} at a station.`, 'station', 'harbour');

/** The data behind the demo: a made-up weather service that keeps changing, and says so. */
export class Weather {
  readonly tools: Tool[] = [
    tool('add_sensor', 'Adds a tool, and notifies of the new tool list.', 'measure', 'pollen'),
    tool('set_units', `Changes your ${DEMO_URIS.profile}, and notifies of it.`, 'units', 'imperial'),
    tool('toggle_guide', `Takes ${DEMO_URIS.guide} off the resource list, or puts it back.`),
    ...MEASURES.map(measuring('get', 'Gives the current')),
    ...MEASURES.map(measuring('forecast', 'Forecasts the')),
    ...MEASURES.map(measuring('chart', 'Charts a week of')),
  ];
  readonly units = new Map<string, string>();
  hasGuide = true;
  private reading = 0;
  private topic = 0;

  constructor(private readonly notify: ServerNotifier) {
    setInterval(() => {
      this.reading += 1;
      notify.resourceUpdated(DEMO_URIS.forecast);
    }, READING_EVERY_MS).unref();
    setInterval(() => {
      this.topic += 1;
      notify.promptsChanged();
    }, TOPIC_EVERY_MS).unref();
  }

  get forecast(): { sky: string | undefined; celsius: number } {
    return { sky: SKIES[this.reading % SKIES.length], celsius: 12 + ((this.reading * 3) % 7) };
  }

  get prompts(): Prompt[] {
    const topic = TOPICS[this.topic % TOPICS.length];
    return [
      { name: 'daily_briefing', description: "Sums up today's weather." },
      { name: `explain_${topic}`, description: `Explains ${topic}. The topic changes every 20 s.` },
    ];
  }

  /** @returns The tool's answer, or nothing if the tool or its argument is missing. */
  call(name: string, args: Record<string, unknown>, user: string): string | undefined {
    const schema = this.tools.find((candidate) => candidate.name === name)?.inputSchema;
    const [argument] = schema?.required ?? [];
    const value = argument === undefined ? '' : args[argument];
    if (schema === undefined || typeof value !== 'string') return undefined;

    if (name === 'add_sensor') {
      if (this.tools.some((existing) => existing.name === `get_${value}`))
        return 'That sensor is there already.';
      this.tools.push(measuring('get', 'Gives the current')(value));
      this.notify.toolsChanged();
    } else if (name === 'set_units') {
      this.units.set(user, value);
      this.notify.resourceUpdated(DEMO_URIS.profile);
    } else if (name === 'toggle_guide') {
      this.hasGuide = !this.hasGuide;
      this.notify.resourcesChanged();
    } else return JSON.stringify(this.forecast);
    return 'Done.';
  }
}
