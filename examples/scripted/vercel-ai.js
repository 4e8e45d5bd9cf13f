import { MockLanguageModelV3 } from 'ai/test';

const reply = (reason, part) => ({
  content: [part],
  finishReason: { unified: reason },
  usage: { inputTokens: {}, outputTokens: {} },
  warnings: [],
});

/** Stands in for a real model: it has a tool add the number in the prompt, and repeats the tool's answer. */
export const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const [last] = prompt.at(-1).content;
    if (last.type === 'tool-result') return reply('stop', { type: 'text', text: last.output.value[0].text });
    const [n] = last.text.match(/\d+/g).map(Number);
    const input = JSON.stringify({ n });
    return reply('tool-calls', { type: 'tool-call', toolCallId: 'call-1', toolName: 'add', input });
  },
});
