import type { Prompt, Tool } from '@modelcontextprotocol/server';

const MEASURES = ['temperature', 'rainfall', 'wind', 'humidity', 'pressure', 'visibility', 'snowfall'];
const SKIES = ['clear', 'cloudy', 'rain', 'fog', 'windy'];
const TOPICS = ['storms', 'frost', 'heat', 'tides'];

const toolFor =
  (verb: string, description: string) =>
  (measure: string): Tool => ({
    name: `${verb}_${measure}`,
    description: `${description} ${measure} at a station.`,
    inputSchema: {
      type: 'object',
      properties: { station: { type: 'string', default: 'harbour' } },
      required: ['station'],
    },
  });

/** The data behind the demo: a made-up weather service that keeps changing. */
export class Weather {
  readonly tools: Tool[] = [
    ...MEASURES.map(toolFor('get', 'Gives the current')),
    ...MEASURES.map(toolFor('forecast', 'Forecasts the')),
    ...MEASURES.map(toolFor('chart', 'Charts a week of')),
  ];
  private reading = 0;
  private topic = 0;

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

  nextReading(): void {
    this.reading += 1;
  }

  nextTopic(): void {
    this.topic += 1;
  }
}
