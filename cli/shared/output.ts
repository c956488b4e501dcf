/** What a command has to say, and how the process ends. */
export interface Result {
  text: string;
  /** Printed in place of the text with `-o json`. */
  data: unknown;
  exitCode: number;
}

export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

/** Goes to standard error, which leaves standard output to the result. */
export function progress(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** Exits once a pipe has taken all of the output, or has been closed. Idle connections would keep the process alive. */
export function finish({ text, data, exitCode }: Result, format: string): void {
  const output = format === 'json' ? JSON.stringify(data, undefined, 2) : text;
  const exit = (): never => process.exit(exitCode);
  process.stdout.on('error', exit).write(`${output}\n`, exit);
}
