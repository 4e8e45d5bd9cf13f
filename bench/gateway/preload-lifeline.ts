// Turns the end of stdin into the SIGTERM that gateways stop on. The pipe also ends if the benchmark is killed.
process.stdin.on('end', () => process.kill(process.pid, 'SIGTERM')).resume();
// Only the gateway's own work may keep it alive, or one that drains and then waits to exit never would.
process.stdin.unref();
