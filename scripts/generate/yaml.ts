import { Document, isCollection, isMap, isPair, isScalar, visit } from 'yaml';

const notice = ' Written by `make generate`; do not edit.';

/** Whether a node holds only scalars and lists of scalars. */
function isFlat(node: unknown): boolean {
  if (!isCollection(node)) return isScalar(node);
  return node.items.every((item) => (isPair(item) ? !isMap(item.value) && isFlat(item.value) : isScalar(item)));
}

/** Puts each leaf on one line, so that a changed field is a one-line diff. Kubernetes reads YAML 1.1. */
export function toYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  document.commentBefore = notice;
  visit(document, {
    Collection(_, node) {
      node.flow = node !== document.contents && isFlat(node);
    },
    Scalar(_, node) {
      // Go's parser ends a bare word at a question mark inside braces.
      if (typeof node.value === 'string' && node.value.includes('?')) node.type = 'QUOTE_SINGLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, singleQuote: true, indentSeq: false });
}
