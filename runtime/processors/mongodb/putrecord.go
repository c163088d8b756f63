package mongodb

import (
	"bytes"
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// PutRecord writes records.
var PutRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.mongodb.PutMongoRecord",
	Summary: "Inserts or upserts records as MongoDB documents, in batches. The batches before a fault stay written.",
	Properties: properties([]component.Property{
		record.ReaderProperty(),
		{Name: "Batch Size", Aliases: []string{"insert_count"}, Required: true, Default: "100", Validate: component.PositiveInteger, Description: "The most records in one write."},
		{Name: "Ordered", Aliases: []string{"ordered"}, Default: "False", Choices: component.OneOf("True", "False"), Description: "Whether a batch is written in order, and stops at a refusal."},
		{Name: "Bypass Validation", Aliases: []string{"bypass-validation"}, Default: "False", Choices: component.OneOf("True", "False"), Description: "Whether to skip the collection's validator."},
		{Name: "Update Key Fields", Aliases: []string{"update-key-fields"}, Validate: component.NonBlank,
			Description: "The fields, with commas between them, by which to upsert. Without them, a record that is sent again is stored again."},
		{Name: "Update Mode", Aliases: []string{"update-mode"}, Default: "one", Choices: methods, DependsOn: component.When("Update Key Fields"), Description: "How many of the matches to update."},
	}...),
	Ignored:       ignored,
	Check:         checkConnection,
	Relationships: written,
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &putRecord{
			source: newSource(c), records: record.IO{Reader: component.Service[record.ReaderFactory](c, "Record Reader")},
			batch: c.Int("Batch Size"), keys: component.SplitList(c.Text("Update Key Fields")), method: c.Text("Update Mode"),
			options: options.BulkWrite().SetOrdered(c.Bool("Ordered")),
		}
		if c.Bool("Bypass Validation") {
			p.options.SetBypassDocumentValidation(true)
		}
		return p, nil
	},
}

type putRecord struct {
	source
	records record.IO
	batch   int
	keys    []string
	method  string
	options *options.BulkWriteOptionsBuilder
}

func (p *putRecord) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	n, err := p.namespace(f)
	if err != nil {
		return err
	}
	reader, err := p.records.Open(ctx, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	var models []mongo.WriteModel
	flush := func() error {
		if len(models) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, writeLimit)
		defer cancel()
		_, err := p.collection(n).BulkWrite(ctx, models, p.options)
		models = models[:0]
		return classify(err)
	}
	number := 0
	for r, err := range record.All(reader) {
		if number++; err != nil {
			return err
		}
		model, err := p.model(f, toBSON(record.NestedValue(r)).(bson.D))
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		if models = append(models, model); len(models) == p.batch {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	settle(s, f, flush())
	return nil
}

func (p *putRecord) model(f *component.FlowFile, document bson.D) (mongo.WriteModel, error) {
	if len(p.keys) == 0 {
		return mongo.NewInsertOneModel().SetDocument(document), nil
	}
	query, err := byKeys(document, p.keys)
	if err != nil {
		return nil, err
	}
	return updateModel(p.method, f, query, bson.D{{Key: "$set", Value: document}}, true)
}

// toBSON returns a copy of v. A number that no BSON type holds exactly becomes text.
func toBSON(v record.Value) any {
	switch v.Kind() {
	case record.Null:
		return nil
	case record.Boolean:
		return v.Bool()
	case record.Byte, record.Short, record.Int:
		return int32(v.Int64())
	case record.Long:
		return v.Int64()
	case record.Float, record.Double:
		return v.Float64()
	case record.Decimal, record.BigInt:
		if exact, err := bson.ParseDecimal128(string(v.AppendText(nil))); err == nil {
			return exact
		}
	case record.Date:
		return bson.DateTime(v.Days() * 24 * 60 * 60 * 1000)
	case record.Time:
		return bson.DateTime(v.Clock().Milliseconds())
	case record.Timestamp:
		return v.Time()
	case record.Bytes:
		return bytes.Clone(v.Bytes())
	case record.Array:
		elements := make(bson.A, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = toBSON(element)
		}
		return elements
	case record.Map, record.Nested:
		members := v.Members()
		document := make(bson.D, len(members))
		for i, e := range members {
			document[i] = bson.E{Key: e.Key, Value: toBSON(e.Value)}
		}
		return document
	}
	return string(v.AppendText(nil))
}
