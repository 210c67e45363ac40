/** Where the referee is, and how to open a channel to it. */

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { fileURLToPath } from "node:url";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType } from "./generated/play.js";
import type { RefereeServiceClient } from "./generated/sedma/v1/RefereeService.js";

const OPTIONS: grpc.ChannelOptions = {
  // Otherwise http_proxy in the environment captures loopback channels too.
  "grpc.enable_http_proxy": 0,
  // A shared subchannel would make a new channel wait out the backoff of the last one.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.service_config_disable_resolution": 1,
  "grpc.enable_retries": 0,
  "grpc.max_receive_message_length": 64 << 20,
};
// Together these notice a frozen or vanished server within 20 s.
const KEEPALIVE: grpc.ChannelOptions = {
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 10_000,
};

const PROTO = fileURLToPath(new URL("../../proto/sedma/v1/play.proto", import.meta.url));
// These options must match those of the `generate` script in package.json.
const definition = loadSync(PROTO, { defaults: true, oneofs: true, enums: Number });
const { RefereeService } = (grpc.loadPackageDefinition(definition) as unknown as ProtoGrpcType)
  .sedma.v1;

/** Ends the bot, with a message and no stack. */
export class CannotPlay extends Error {}

export function setting(name: string): string {
  return process.env[name]?.trim() ?? "";
}

export class Endpoint {
  readonly target: string;
  readonly isUnix: boolean;
  readonly metadata = new grpc.Metadata();
  private readonly credentials: grpc.ChannelCredentials;
  private readonly options: grpc.ChannelOptions;

  constructor(address: string, token: string, caFile: string) {
    if (!address || !token) {
      throw new CannotPlay(
        "SEDMA_ADDRESS and SEDMA_TOKEN are not both set. " +
          "To play on this machine, run in the bot's folder: sedma match . greedy",
      );
    }
    if (/[^ -~]/.test(token)) {
      throw new CannotPlay("SEDMA_TOKEN has characters that no token has; copy it again");
    }
    this.target = address.replace(/^https?:\/\//, "").replace(/\/+$/, "");
    this.isUnix = this.target.startsWith("unix:");
    this.metadata.set("authorization", `Bearer ${token}`);
    // A launched bot cannot reconnect, so it must outwait a referee that has been suspended.
    this.options = { ...OPTIONS, ...(this.isUnix ? {} : KEEPALIVE) };
    this.credentials =
      caFile || address.startsWith("https://")
        ? this.useTls(caFile)
        : grpc.credentials.createInsecure();
  }

  private useTls(caFile: string): grpc.ChannelCredentials {
    const trusted = caFile ? readCertificates(caFile) : null;
    const host = grpc.experimental.splitHostPort(this.target)?.host ?? "";
    if (!isIP(host)) return grpc.credentials.createSsl(trusted);
    // grpc-js would send the IP address as the TLS server name, which newer Nodes refuse.
    // So send a name that means nothing, and still check the certificate against the address.
    this.options["grpc.ssl_target_name_override"] = "referee.invalid";
    return grpc.credentials.createSsl(trusted, null, null, {
      checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
    });
  }

  /** Opens a new channel each time, because an old one would wait out gRPC's own backoff. */
  dial(): RefereeServiceClient {
    try {
      return new RefereeService(this.target, this.credentials, this.options);
    } catch (error) {
      throw new CannotPlay(`cannot use SEDMA_ADDRESS: ${error}`);
    }
  }
}

function readCertificates(caFile: string): Buffer {
  try {
    const pem = readFileSync(caFile);
    new X509Certificate(pem); // TLS would take any other file in silence, and trust nobody
    return pem;
  } catch (error) {
    throw new CannotPlay(`cannot read SEDMA_CA_FILE as PEM certificates: ${error}`);
  }
}

/** Codecs are compiled at their first use, which should not be on the clock. */
export function warmUp(): void {
  const { Play } = RefereeService.service;
  const turn = { rules: {}, clock: {}, trick: {} };
  Play.responseDeserialize(Play.responseSerialize({ turns: [turn], notices: [{ dealEnded: {} }] }));
  Play.requestSerialize({ actions: [{ stop: true }] });
}
