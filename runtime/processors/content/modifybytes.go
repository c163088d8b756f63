package content

import (
	"context"
	"errors"

	"millrace.dev/millrace/runtime/component"
)

// ModifyBytes drops bytes from the ends of the content.
var ModifyBytes = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ModifyBytes",
	Summary: "Drops bytes from the start and the end of the content, or all of it.",
	Properties: []component.Property{
		{
			Name: "Start Offset", Required: true, Default: "0 B", Expressions: component.FlowFileAttributes, Validate: component.DataSize,
			Description: "How much to drop from the start.",
		},
		{
			Name: "End Offset", Required: true, Default: "0 B", Expressions: component.FlowFileAttributes, Validate: component.DataSize,
			Description: "How much to drop from the end.",
		},
		{Name: "Remove All Content", Required: true, Default: "false", Validate: component.Boolean, Description: "Whether to drop everything."},
	},
	Relationships: []component.Relationship{{Name: "success", Description: "The shortened FlowFiles."}},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		head, tail := component.PerFlowFile(c, "Start Offset", component.ParseSize), component.PerFlowFile(c, "End Offset", component.ParseSize)
		all := c.Bool("Remove All Content")
		return component.TransformFunc(func(_ context.Context, s component.Session, f *component.FlowFile) error {
			start, startErr := head(f)
			end, err := tail(f)
			if size := f.Content.Size(); all || start >= size || end >= size-start {
				f.Content = component.Content{}
			} else {
				f.Content = f.Content.Slice(start, size-start-end)
			}
			s.Transfer(f, "success")
			return errors.Join(startErr, err)
		}), nil
	},
}
