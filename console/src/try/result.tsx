// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a result have no id, and never move
import type {
  CallToolResult,
  ContentBlock,
  GetPromptResult,
  ReadResourceResult,
} from '@modelcontextprotocol/client';
import { memo, type ReactNode } from 'react';
import { bytes } from '../format.js';
import { CodeBlock } from '../parts/code-block.js';

const MAX_PARTS = 100;
const MEDIA_TYPE = /^(image|audio)\/[\w.+-]+/i;

type AnyResult = Partial<
  Pick<CallToolResult, 'content' | 'structuredContent'> &
    Pick<ReadResourceResult, 'contents'> &
    Pick<GetPromptResult, 'messages'>
>;

const json = (value: unknown): string => JSON.stringify(value, undefined, 2);

/** Shows text as text, and images and sound from their own bytes. Nothing that a result names is fetched. */
export const Result = memo(({ result, isRaw }: { result: AnyResult; isRaw?: boolean }): ReactNode => {
  const { content = [], contents = [], messages = [], structuredContent } = result;
  const parts = [
    ...content.map((block) => ({ block, role: undefined })),
    ...contents.map((resource) => ({ block: { type: 'resource' as const, resource }, role: undefined })),
    ...messages.map(({ content, role }) => ({ block: content, role })),
  ];
  const isPlain = parts.length > MAX_PARTS || (parts.length === 0 && structuredContent === undefined);
  if (isRaw || isPlain) return <CodeBlock label="JSON" text={json(result)} />;
  return (
    <>
      {parts.map(({ block, role }, index) => (
        <Block key={index} block={block} label={role ?? block.type} />
      ))}
      {structuredContent !== undefined && (
        <CodeBlock label="structured content" text={json(structuredContent)} />
      )}
    </>
  );
});

function Block({ block, label }: { block: ContentBlock; label: string }): ReactNode {
  switch (block.type) {
    case 'text':
      return <CodeBlock label={label} text={block.text} />;
    case 'image':
    case 'audio':
      return <Binary label={label} mimeType={block.mimeType} base64={block.data} />;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return <CodeBlock label={resource.uri} text={resource.text} />;
      return <Binary label={resource.uri} mimeType={resource.mimeType} base64={resource.blob} />;
    }
    default:
      return <CodeBlock label={label} text={json(block)} />;
  }
}

function Binary({
  label,
  mimeType = '',
  base64,
}: {
  label: string;
  mimeType?: string;
  base64: string;
}): ReactNode {
  // Any other type becomes a download, so that the browser never renders it.
  const [type = 'application/octet-stream', medium] = MEDIA_TYPE.exec(mimeType.toLowerCase()) ?? [];
  const source = `data:${type};base64,${base64}`;
  return (
    <figure className="code binary">
      <figcaption>
        {[label, mimeType, bytes(Math.floor(base64.length * 0.75))].filter(Boolean).join(' · ')}
      </figcaption>
      <p>
        {medium === 'image' && <img src={source} alt="Sent by the server" />}
        {/* biome-ignore lint/a11y/useMediaCaption: the protocol carries no captions */}
        {medium === 'audio' && <audio src={source} controls />}
        {!medium && (
          <a href={source} download="resource.bin">
            Download
          </a>
        )}
      </p>
    </figure>
  );
}
