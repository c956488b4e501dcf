import type { Reporter, TestModule } from 'vitest/node';

/** Fails a run in which anything was skipped. CI has every optional input, so a skip there is a check that was lost. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const skipped = modules.flatMap(({ children }) => [
      ...[...children.allSuites()].filter((suite) => suite.state() === 'skipped'),
      ...children.allTests('skipped'),
    ]);
    for (const { module, fullName } of skipped) console.error(`Skipped: ${module.relativeModuleId} > ${fullName}`);
    if (skipped.length > 0) process.exitCode = 1;
  }
}
