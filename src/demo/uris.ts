export const DEMO_URIS = {
  forecast: 'demo://forecast',
  profile: 'demo://profile',
  guide: 'demo://guide',
  alerts: 'demo://alerts',
} as const;

export const DEMO_PATHS = { weather: '/mcp', faulty: '/faulty' } as const;

/** Says who is calling. The demo guards nothing, so it takes the caller's word. */
export const DEMO_USER_HEADER = 'x-demo-user';
