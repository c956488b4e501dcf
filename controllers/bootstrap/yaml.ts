import { Document, type Tags, visit } from 'yaml';

const plainWord = /^[A-Za-z/][\w/.-]*$/;

function escape(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16);
  return code.length > 4 ? `\\U${code.padStart(8, '0')}` : `\\u${code.padStart(4, '0')}`;
}

/** With this tag the library writes the text `<<` bare, as YAML's merge key. */
function withoutMerge(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === 'string' || tag.tag !== 'tag:yaml.org,2002:merge');
}

/**
 * YAML 1.1, which cloud-init and nodeadm read. It is pure ASCII with each string on one line, so no text of the
 * user's can be read as another type, be mangled by a mail parser, or end a MIME part.
 */
export function nodeYaml(value: object): string {
  const document = new Document(value, {
    version: '1.1',
    merge: false,
    customTags: withoutMerge,
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && !plainWord.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).replace(/[^\n -~]/gu, escape);
}
