// A real nginx on loopback, which ends TLS and is set up as the manual says.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";

import { defer, folder, inRepository, until } from "./server.js";

/** While a connection is left on a port, the kernel gives that port only to one who names it. */
async function reservePort(t) {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address();
  const near = connect(port, "127.0.0.1");
  const [far] = await once(listener, "connection");
  defer(t, () => [near, far].forEach((socket) => socket.destroy()));
  listener.close();
  return port;
}

function configuration(port, server) {
  const manual = readFileSync(inRepository("docs/operating.md"), "utf8");
  const [, locations] = /```nginx\n(.*?)```/s.exec(manual);
  const buffers = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  return `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${buffers.map((name) => `${name}_temp_path ${name};`).join(" ")}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate own.crt; ssl_certificate_key own.key;
        ${locations.replace("7777", server.port)}
      }
    }`;
}

export async function startNginx(t, server) {
  const [root, port] = [folder(t), await reservePort(t)];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=nginx
    -addext subjectAltName=IP:127.0.0.1 -keyout own.key -out own.crt`;
  execFileSync("openssl", request.split(/\s+/), { cwd: root, stdio: "pipe" });
  writeFileSync(`${root}/nginx.conf`, configuration(port, server));
  const nginx = spawn("nginx", ["-p", root, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: "inherit",
  });
  const exit = once(nginx, "close");
  defer(t, () => nginx.kill() && exit);
  await until(() => existsSync(`${root}/nginx.pid`)); // which it writes once it listens
  return { url: `https://127.0.0.1:${port}/arena/`, caFile: `${root}/own.crt` };
}
