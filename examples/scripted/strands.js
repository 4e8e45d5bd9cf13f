import { Model } from '@strands-agents/sdk';

function* reply(stopReason, delta, start) {
  yield { type: 'modelMessageStartEvent', role: 'assistant' };
  yield { type: 'modelContentBlockStartEvent', start };
  yield { type: 'modelContentBlockDeltaEvent', delta };
  yield { type: 'modelContentBlockStopEvent' };
  yield { type: 'modelMessageStopEvent', stopReason };
}

/** Stands in for a real model: it has a tool add the number in the prompt, and repeats the tool's answer. */
class ScriptedModel extends Model {
  updateConfig() {}

  getConfig() {
    return { modelId: 'scripted' };
  }

  async *stream(messages) {
    const [last] = messages.at(-1).content;
    if (last.type === 'toolResultBlock') {
      yield* reply('endTurn', { type: 'textDelta', text: last.content[0].text });
      return;
    }
    const [n] = last.text.match(/\d+/g).map(Number);
    const start = { type: 'toolUseStart', name: 'add', toolUseId: 'call-1' };
    yield* reply('toolUse', { type: 'toolUseInputDelta', input: JSON.stringify({ n }) }, start);
  }
}

export const model = new ScriptedModel();
