// A stdio server whose handlers live in the test: it says who it is, then joins its stdio to a loopback port.
import { connect } from 'node:net';

const socket = connect(Number(process.argv[2]), '127.0.0.1').setNoDelay();
socket.write(`${process.env.USER_TOKEN ?? ''}\n`);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on('close', () => process.exit(7));
socket.on('error', () => undefined);
