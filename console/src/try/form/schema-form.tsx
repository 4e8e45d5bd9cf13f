import './form.css';
import { ActionIcon, Button } from '@mantine/core';
// The package's index also imports its test helper, which needs ajv.
import Form, { type FormProps as RjsfProps } from '@rjsf/core/lib/components/Form.js';
import type { IconButtonProps, RJSFSchema } from '@rjsf/utils';
import { ArrowDown, ArrowUp, type LucideIcon, Plus, X } from 'lucide-react';
import { type ComponentType, type ReactNode, useId, useMemo } from 'react';
import type { Values } from '../offers.js';
import { tidySchema, tidyValues } from './tidy.js';
import { validator } from './validator.js';

export interface FormProps {
  readonly schema: RJSFSchema;
  readonly values: Values | undefined;
  readonly onChange: (values: Values) => void;
  readonly onSubmit: (values: Values) => void;
  /** The buttons. */
  readonly children: ReactNode;
}

function iconButton(Icon: LucideIcon, label: string): ComponentType<IconButtonProps> {
  return ({ onClick, disabled }) => (
    <ActionIcon aria-label={label} onClick={onClick} disabled={disabled}>
      <Icon />
    </ActionIcon>
  );
}

const TEMPLATES: RjsfProps['templates'] = {
  // The stock template would read the field's name as Markdown.
  UnsupportedFieldTemplate: () => <p className="quiet">This has no form. Edit it as JSON.</p>,
  ButtonTemplates: {
    AddButton: ({ onClick, disabled }) => (
      <Button
        className="add"
        variant="default"
        size="compact-xs"
        leftSection={<Plus />}
        onClick={onClick}
        disabled={disabled}
      >
        Add
      </Button>
    ),
    RemoveButton: iconButton(X, 'Remove'),
    MoveUpButton: iconButton(ArrowUp, 'Move up'),
    MoveDownButton: iconButton(ArrowDown, 'Move down'),
  },
};

/** An optional object or list that the user leaves alone is not sent. */
const DEFAULTS: RjsfProps['experimental_defaultFormStateBehavior'] = {
  emptyObjectFields: 'skipEmptyDefaults',
  arrayMinItems: { populate: 'requiredOnly' },
};

export function SchemaForm({ schema, values, onChange, onSubmit, children }: FormProps): ReactNode {
  const id = useId();
  const root = useMemo(() => tidySchema(schema), [schema]);
  const hasFields = ['properties', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', '$ref'].some(
    (keyword) => schema[keyword] === true || Object.keys(schema[keyword] ?? {}).length > 0,
  );
  return (
    <Form
      className="form"
      idPrefix={id}
      schema={root}
      formData={values}
      validator={validator}
      templates={TEMPLATES}
      experimental_defaultFormStateBehavior={DEFAULTS}
      useFallbackUiForUnsupportedType
      showErrorList={false}
      noHtml5Validate
      focusOnFirstError
      onChange={({ formData }) => onChange(tidyValues(formData ?? {}, root))}
      onSubmit={({ formData }) => onSubmit(tidyValues(formData ?? {}, root))}
      // The errors stand beside their fields. Without a handler they would be logged too.
      onError={() => {}}
    >
      {!hasFields && <p className="quiet">There is nothing to fill in.</p>}
      <div className="row buttons">{children}</div>
    </Form>
  );
}
