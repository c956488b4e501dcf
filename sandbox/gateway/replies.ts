import { randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import type { HttpReply } from '../processes/moto.ts';
import { text, tree, type Tree } from '../tree.ts';
import { AwsError } from './errors.ts';
import type { Operation } from './requests.ts';
import { services, type ServiceName } from './services.ts';
import { buildXml, parseXml } from './xml.ts';

function parseError({ status, headers, body }: HttpReply): AwsError {
  const content = body.toString().trim();
  const root = content.startsWith('{') ? (JSON.parse(content) as Tree) : parseXml(content);
  const error = tree(root, 'Errors.Error') ?? tree(root, 'Error') ?? root;
  const code = text(error, 'Code') ?? text(error, '__type') ?? headers['x-amzn-errortype'];
  const message = text(error, 'Message') ?? text(error, 'message') ?? content;
  return new AwsError(
    code?.split('#').at(-1) ?? STATUS_CODES[status]?.replaceAll(' ', '') ?? '',
    message.trim(),
    status,
  );
}

/** A reply's result, or its error thrown. An S3 result is `{ status, headers, body }`, with one character per byte. */
export function parseReply({ service, action }: Operation, reply: HttpReply): Tree {
  if (reply.status >= 400) throw parseError(reply);
  switch (services[service].protocol) {
    case 'ec2':
      return parseXml(reply.body.toString());
    case 'query':
      return tree(parseXml(reply.body.toString()), `${action}Result`) ?? {};
    case 'rest-xml':
      return { ...reply, body: reply.body.toString('latin1') };
    default:
      return (JSON.parse(reply.body.toString() || '{}') as Tree | null) ?? {};
  }
}

function xmlReply(status: number, xml: string): HttpReply {
  return { status, headers: { 'content-type': 'text/xml' }, body: Buffer.from(xml) };
}

function jsonReply(status: number, content: Tree, headers = {}): HttpReply {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: Buffer.from(JSON.stringify(content)),
  };
}

export function buildReply({ service, action }: Operation, result: Tree): HttpReply {
  const RequestId = randomUUID();
  switch (services[service].protocol) {
    case 'ec2':
      return xmlReply(200, buildXml(`${action}Response`, { ...result, requestId: RequestId }, 'item'));
    case 'query':
      return xmlReply(
        200,
        buildXml(`${action}Response`, { [`${action}Result`]: result, ResponseMetadata: { RequestId } }),
      );
    case 'rest-xml':
      return {
        status: Number(result.status ?? 200),
        headers: { ...(result.headers as Record<string, string> | undefined) },
        body: Buffer.from(text(result, 'body') ?? '', 'latin1'),
      };
    default:
      return jsonReply(200, result);
  }
}

export function buildError(service: ServiceName, error: AwsError): HttpReply {
  const requestId = randomUUID();
  const reply = errorReply(service, error, requestId);
  const header = service === 's3' ? 'x-amz-request-id' : 'x-amzn-requestid';
  return { ...reply, headers: { ...reply.headers, [header]: requestId } };
}

function errorReply(service: ServiceName, { code, message, status }: AwsError, RequestId: string): HttpReply {
  const error = { Code: code, Message: message };
  switch (services[service].protocol) {
    case 'ec2':
      return xmlReply(status, buildXml('Response', { Errors: { Error: error }, RequestID: RequestId }));
    case 'query':
      return xmlReply(status, buildXml('ErrorResponse', { Error: { Type: 'Sender', ...error }, RequestId }));
    case 'rest-xml':
      if (service !== 's3') return xmlReply(status, buildXml('ErrorResponse', { Error: error, RequestId }));
      return xmlReply(status, buildXml('Error', { ...error, RequestId }));
    default:
      return jsonReply(status, { __type: code, message }, { 'x-amzn-errortype': code });
  }
}
