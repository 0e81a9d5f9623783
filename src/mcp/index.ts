export { UriTemplate } from '@modelcontextprotocol/client';
export { connect } from './connect';
export { signIn } from './oauth/sign-in';
export { signOut } from './oauth/sign-out';
