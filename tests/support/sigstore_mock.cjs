// Serves @sigstore/mock's Fulcio and Rekor on loopback, and prints a trust configuration for them.
// The mock reads requests differently from the real services, so each one is adapted first.
const crypto = require("node:crypto");
const http = require("node:http");
const mock = require("@sigstore/mock");

const sha256 = (data) => crypto.createHash("sha256").update(data).digest();
const hashOf = (data) => ({ algorithm: "sha256", value: sha256(data).toString("hex") });
const newKeys = () => crypto.generateKeyPairSync("ec", { namedCurve: "prime256v1" });
const validFor = { start: "2020-01-01T00:00:00Z" };

function forFulcio(body, request) {
  return {
    credentials: { oidcIdentityToken: request.headers.authorization.replace("Bearer ", "") },
    certificateSigningRequest: Buffer.from(body.certificateSigningRequest, "base64").toString(),
  };
}

function forRekor(body) {
  const { envelope, verifiers } = body.spec.proposedContent;
  const { payload, signatures } = JSON.parse(envelope);
  const spec = {
    envelopeHash: hashOf(envelope),
    payloadHash: hashOf(Buffer.from(payload, "base64")),
    signatures: signatures.map(({ sig }) => ({ signature: sig, verifier: verifiers[0] })),
  };
  return { ...body, spec };
}

function logEntry(baseUrl, keys) {
  const der = keys.publicKey.export({ format: "der", type: "spki" });
  return {
    baseUrl,
    hashAlgorithm: "SHA2_256",
    publicKey: { rawBytes: der.toString("base64"), keyDetails: "PKIX_ECDSA_P256_SHA_256", validFor },
    logId: { keyId: sha256(der).toString("base64") },
  };
}

const routes = {};
const server = http.createServer(async (request, response) => {
  const [handler, adapt] = routes[request.url.replace(/\/$/, "")];
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  const answer = await handler.fn(JSON.stringify(adapt(body, request)));
  response.writeHead(answer.statusCode, { "content-type": "application/json" }).end(answer.response);
});

server.listen(0, "127.0.0.1", async () => {
  const url = `http://127.0.0.1:${server.address().port}`;
  const [ctKeys, logKeys] = [newKeys(), newKeys()];
  const authority = await mock.initializeCA(newKeys(), await mock.initializeCTLog(ctKeys));
  const fulcio = mock.fulcioHandler(authority);
  const rekor = mock.rekorHandler(await mock.initializeTLog(url, logKeys));
  routes[fulcio.path] = [fulcio, forFulcio];
  routes[rekor.path] = [rekor, forRekor];

  const service = { url, majorApiVersion: 1, validFor, operator: "tests.example" };
  const certificates = [{ rawBytes: Buffer.from(authority.rootCertificate.buffer).toString("base64") }];
  const subject = { organization: "tests.example", commonName: "mock" };
  console.log(JSON.stringify({
    mediaType: "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json",
    trustedRoot: {
      mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
      certificateAuthorities: [{ subject, uri: url, certChain: { certificates }, validFor }],
      tlogs: [logEntry(url, logKeys)],
      ctlogs: [logEntry(url, ctKeys)],
      timestampAuthorities: [],
    },
    signingConfig: {
      mediaType: "application/vnd.dev.sigstore.signingconfig.v0.2+json",
      caUrls: [service],
      oidcUrls: [],
      rekorTlogUrls: [service],
      rekorTlogConfig: { selector: "ANY" },
      tsaUrls: [],
      tsaConfig: { selector: "ANY" },
    },
  }));
});
