import fc from 'fast-check';
import { parseArgsStringToArgv } from 'string-argv';
import { describe, expect, test } from 'vitest';
import { maskAddress, maskEndpoint } from '../../src/config/credentials';
import { mapArguments } from '../../src/credentials/locate';
import { Redactor } from '../../src/credentials/redactor';
import { maskUris } from '../../src/credentials/uris';
import {
  addressWith,
  argumentsWith,
  headersWith,
  planter,
  urisWith,
  variablesWith,
} from '../servers/planting';

const masked = (args: string[], env = {}) =>
  maskEndpoint({ transport: 'stdio', command: 'python3', args, env });

describe.each(['SECRET', 'hunter2', 'Zq8xK2mPv9', 'p@ss!w0rd'])('with the credential %s', (secret) => {
  test.each([
    '--dsn=mysql://u:§@h',
    '--header=X-Api:§',
    `--config '{"apiToken":"§","port":3,"more":{"list":["§","b"]}}'`,
    'Server=x;Password=§',
    '"Data Source=a;User Id=b;Password=§;"',
    '"host=x password=§ dbname=y"',
    '--pass § --verbose',
    'server.js §',
    '-p§ -u admin:§',
    'run -e URI=§ img',
    '-c "node s.js --token § && echo done"',
    '--header "Authorization: Bearer §"',
    'jdbc:sqlserver://h:1433;user=a;password=§',
    '--key=${KEY:-§}',
    `-c 'DB_PASSWORD=§ npx foo --password "§"'`,
    `-c 'export API_KEY=§; exec node s.js'`,
    String.raw`--config '"{\"token\":\"§\"}"'`,
    'mcp-remote https://h/s/§/mcp?jwt=§&v=1#access_token=§',
  ])('masks it, and nothing else, in the arguments %s', (line) => {
    const wordsWith = (value: string) =>
      parseArgsStringToArgv(line).map((word) => word.replaceAll('§', () => value));
    expect(masked(wordsWith(secret)).args).toEqual(wordsWith('•••'));
  });

  test.each(['MYSQL_PWD', 'STRIPE_SK', 'ANYTHING'])('masks it in the variable %s', (name) => {
    expect(masked([], { [name]: secret }).env).toEqual({ [name]: '•••' });
  });
});

test.each([
  ['--pass swordfish', '--pass •••'],
  ['--password --Zq9abc --verbose', '--password ••• --verbose'],
  ['--api-key=1234', '--api-key=•••'],
  ['--token ./data', '--token •••'],
  ['postgres://u:swordfish@db/x', 'postgres://u:•••@db/x'],
  ['postgres://u:a/b#c@d@db:5432/x', 'postgres://u:•••@db:5432/x'],
  ['https://u:swordfish@h/mcp?to=a@b.example', 'https://u:•••@h/mcp?to=•••'],
  ['https://h/token/swordfish/mcp', 'https://h/token/•••/mcp'],
  ['correct-horse-battery-staple', '•••'],
  ['wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY', '•••'],
])('a telling name or place counts whatever the value looks like: %s', (line, expected) => {
  expect(masked(line.split(' ')).args.join(' ')).toBe(expected);
});

test.each([
  '-y @scope/pkg@1.2 --port 3000 ./data',
  'run -i --rm -e GITHUB_PERSONAL_ACCESS_TOKEN -v /a/b:/c:ro -p 80:80 ghcr.io/github/github-mcp-server:1.2',
  'mcp-server-sequential-thinking --transport streamable-http --region us-east-1 --log-level DEBUG',
  'awslabs.aws-documentation-mcp-server@latest mcp-server-git==0.6.2 -m my_pkg.server dist/index.js',
  '-y tavily-search-server-tools --local-timezone=America/New_York --model claude-3-7-sonnet-20250219 -Xmx512m',
  '--header "X-Api-Version: 2025-04-01-preview" https://h/v1beta1/my-company-docs-search/mcp',
  '--max-tokens 4096 --token-file a.txt --no-auth server.js --auth none --timeout=30s --tools a,b,c',
  '${workspaceFolder}/build/index.js --token ${input:token} "Authorization: Bearer ${AUTH}"',
  String.raw`"C:\Program Files\My App\server.js" /tmp/x-Ab3dE9/s.js ~/notes .. https://mcp.context7.com/v1/mcp`,
])('leaves %s readable', (line) => {
  const args = parseArgsStringToArgv(line);
  expect(masked(args)).toMatchObject({ command: 'python3', args });
});

test.each([
  [
    'https://al:pw@files.example/a.pdf?sig=abc&v=1#access_token=abc',
    'https://•••:•••@files.example/a.pdf?sig=•••&v=1#access_token=•••',
  ],
  ['It said: no db://users/550e8400-e29b-41d4-a716-446655440000/mail.', 'It said: no db://users/•••/mail.'],
  ['data:text/plain,some text', 'data:text/plain,•••'],
  ['file:///home/me/README.md, db://users/12345 and x://a/{id}{?q,lang}'],
  [
    'https://modelcontextprotocol.io/specification/2026-07-28/server/utilities/caching#time-to-live-ttl-field',
  ],
])('masks what the URIs in "%s" hold', (text, expected = text) => {
  expect(maskUris(text)).toBe(expected);
});

test('no generated credential survives masking, in any place', () => {
  for (let seed = 0; seed < 300; seed += 1) {
    const { plant, foundIn } = planter(seed);
    const shown = [
      masked(argumentsWith(plant), { ...variablesWith(plant), ...headersWith(plant) }),
      maskAddress(addressWith('https://h', plant)),
      urisWith(plant).map((uri) => maskUris(`Cannot read "${uri}".`)),
    ];
    expect(foundIn(JSON.stringify(shown))).toEqual([]);
  }
});

test('a search that replaces nothing changes nothing, whatever it is given', () => {
  const pieces = [...'=:;&?#@/"\'{}[], -\\$', 'a', 'token', 'Zq8xK2', 'http://', '${x}', 'Bearer ', '--x'];
  const word = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
  const property = fc.property(fc.array(word, { maxLength: 3 }), (args) => {
    expect(mapArguments(args, { replace: ({ value }) => value })).toEqual(args);
  });
  fc.assert(property, { seed: 1, numRuns: 20_000 });
});

describe('a redactor', () => {
  const secret = 'p@ss "w0rd"/Zq8xK2mPv9+end';
  const redactor = new Redactor();
  redactor.add(secret, '4711', 'bob', 'postgres');

  test.each([
    ['as it is', secret],
    ['in a URL', encodeURIComponent(secret)],
    ['in a form', new URLSearchParams({ a: secret }).toString()],
    ['in JSON', JSON.stringify(JSON.stringify(secret))],
    ['cut short', `${secret.slice(0, 19)}…`],
  ])('knows a credential %s', (_how, text) => {
    expect(redactor.redact(`<${text}>`)).not.toMatch(/Zq8x|w0rd/);
  });

  test.each([0, 1, 2])('knows it in Base64, after %i other bytes', (count) => {
    expect(redactor.redact(btoa('x'.repeat(count) + secret))).toMatch(/^.{0,4}•••.{0,4}$/);
  });

  test('masks a short one only where it stands alone, and never a short word', () => {
    expect(redactor.redact('bob has 4711 and postgres, not 147110 and postgresql')).toBe(
      'bob has ••• and •••, not 147110 and postgresql',
    );
  });
});

test.each(['a=', 'a:', 'x://', 'x://h;a=', '; ', '"', '${', '/a', '?a=', 'aB', '@', ' ', 'x:y?', '.'])(
  'gets through a long text of %j',
  (piece) => {
    const long = piece.repeat(30_000);
    expect(masked([long, `x://${long}`, `a=${long}`, 'last']).args.at(-1)).toBe('last');
    expect(maskUris(`It said ${long} and x://${long} last`)).toMatch(/ last$/);
  },
);
