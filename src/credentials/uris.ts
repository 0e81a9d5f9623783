import { mapResourceUri } from './locate';
import { MASK, type Replace } from './search';

/** In running text a URI ends at a space or a quotation mark, and what closes a sentence is no part of it. */
const URI_IN_TEXT =
  /\b(?:data:[\w/+;=.-]{0,100},|[a-z][a-z\d+.-]{0,30}:(?:\/\/|[\w/@.:-]{0,200}[?#](?=\w)))[^\s"<>`]*(?<![.,;:')\]\\])/gi;
const WHOLE_URI = /^(data:|[a-z][a-z\d+.-]*:(\/\/|[^\s?#]*[?#]))/i;

const mask: Replace = () => MASK;

export function maskUri(uri: string): string {
  return mapResourceUri(uri, { replace: mask });
}

/** A text that is a URI from its first character may hold spaces. In any other, each URI is found by its look. */
export function mapUris(text: string, map: (uri: string) => string): string {
  if (!text.includes(':')) return text;
  return WHOLE_URI.test(text) && !/\n|[.,:] /.test(text) ? map(text) : text.replace(URI_IN_TEXT, map);
}

export function maskUris(text: string): string {
  return mapUris(text, maskUri);
}
