// Preloaded into server-everything, which has no setting for its address and would listen on all.
// It takes a free loopback port instead, and prints it.

import { Server } from "node:net";

const listen = Server.prototype.listen;

/** @type {(this: Server) => Server} */
Server.prototype.listen = function () {
  this.once("listening", () => console.log(JSON.stringify(this.address())));
  return listen.call(this, { host: "127.0.0.1", port: 0 });
};
