/** Stands in for the gateway's meter in the baseline of `budgets`, since no setting switches counting off. */
export class Meter {
  call(_payer, model, request) {
    return model.call(request);
  }
  async follow() {}
  close() {}
}

export function addUsage() {}
