import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import getPort from 'get-port';

export const loopback = '127.0.0.1';

/** Holding the UDP port of the same number tells other sandboxes on this machine that the TCP port is spoken for. */
function lockPort(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = createSocket('udp4').unref();
    socket.once('error', () => socket.close(() => resolve(false)));
    socket.bind(port, loopback, () => resolve(true));
  });
}

/** A port that stays free while its server restarts: it lies below the range used for outgoing connections. */
export async function reservePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if ((await lockPort(port)) && (await getPort({ port, host: loopback })) === port) return port;
  }
}
