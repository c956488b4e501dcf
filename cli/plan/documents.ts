// Cuts a file into YAML documents and reads one at a time, so that memory follows the largest and not the sum.
import { constructFromEvents, EVENT_ID, parseEvents, YAMLException } from 'js-yaml';
import { kubernetesSchema } from '../../runtime/yaml.ts';

export interface YamlDocument {
  line: number;
  /** YAML aliases are not expanded: each is a reference to its anchor's value. */
  value: unknown;
}

/** Before each `---`, and before the directives that belong to it. */
const documentStart = /^(?:%.*\r?\n){0,4}---(?=\s|$)/gm;
/** Every YAML value follows one of these characters. Counting them bounds a document's size before it is parsed. */
const valueMark = /[\n,[{]|[-?] /g;
const maxMarks = 250_000;

export function* documentsIn(text: string, name: string): Generator<YamlDocument> {
  let line = 1;
  for (const source of cut(text)) {
    const firstLine = line;
    const lineAt = (offset: number): number => firstLine + count(source.slice(0, offset), /\n/g);
    if (count(source, valueMark) > maxMarks) {
      const cure = 'give each object a document of its own, with --- between them';
      throw new Error(`${name}:${line}: this document has over ${maxMarks} lines and list entries; ${cure}`);
    }
    try {
      const events = parseEvents(source, {});
      const root = events.find((event) => event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE);
      const rootLine = lineAt(root?.start ?? 0);
      for (const value of constructFromEvents(events, {
        source,
        schema: kubernetesSchema,
        maxTotalMergeKeys: maxMarks,
      }))
        yield { line: rootLine, value };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const position = error.mark?.position ?? 0;
      // eslint-disable-next-line preserve-caught-error -- the cause quotes the text, which may hold a Secret
      throw new Error(`${name}:${lineAt(position)}: ${explain(error.reason, source, position)}`);
    }
    line = lineAt(source.length);
  }
}

function* cut(text: string): Generator<string> {
  let start = 0;
  for (const { index } of text.matchAll(documentStart)) {
    yield text.slice(start, index);
    start = index;
  }
  yield text.slice(start);
}

function count(text: string, pattern: RegExp): number {
  const matches = text.matchAll(pattern);
  let found = 0;
  while (!matches.next().done) found++;
  return found;
}

function explain(reason: string, source: string, position: number): string {
  if (reason.startsWith('duplicated mapping key'))
    return `the key "${/^["']?([^"':,}\n]{0,100})/.exec(source.slice(position))?.[1]}" is given twice; is a --- missing?`;
  // Two common mistakes in text that was pasted from a web page.
  if (/^```/m.test(source)) return 'this is not valid YAML; remove the lines with ```';
  if (source.includes(':\u00A0')) return 'this is not valid YAML; replace its no-break spaces with plain ones';
  return `this is not valid YAML: ${reason}`;
}
