import { texts } from '../../tree.ts';
import type { Model } from '../model.ts';
import { matcher } from '../wildcards.ts';

/** IAM's policy simulator, which moto lacks. Every principal may do what `allowedActions` lists, on any resource. */
export const simulation: Model = (region) => ({
  handlers: {
    'iam:SimulatePrincipalPolicy': ({ params }) => {
      const allows = matcher(region.settings.allowedActions);
      const EvaluationResults = texts(params, 'ActionNames').map((EvalActionName) => ({
        EvalActionName,
        EvalDecision: allows(EvalActionName) ? 'allowed' : 'implicitDeny',
      }));
      return { IsTruncated: false, EvaluationResults };
    },
  },
});
