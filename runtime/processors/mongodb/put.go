package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

const (
	maxDocument = 16 << 20
	// insertsPerTrigger share one flush of the server's journal.
	insertsPerTrigger = 1000
)

var (
	updating = component.When("Mode", "update")
	methods  = []component.Choice{
		{Value: "one", Aliases: []string{"Update One"}}, {Value: "many", Aliases: []string{"Update Many"}},
		{Value: "flowfile-attribute", Description: "The attribute mongodb.update.mode says one or many."},
	}
	written = []component.Relationship{
		{Name: "success", Description: "What the server has journaled."},
		{Name: "failure", Description: "What could not be read, or was refused."},
	}
)

// Put writes one document for each FlowFile.
var Put = &component.Definition{
	Type:    "org.apache.nifi.processors.mongodb.PutMongo",
	Summary: "Inserts each FlowFile into MongoDB as a document, or updates documents with it.",
	Properties: properties([]component.Property{
		{Name: "Mode", Required: true, Default: "insert", Choices: component.OneOf("insert", "update"), Description: "What to do with the document."},
		{Name: "Upsert", Default: "false", Choices: component.OneOf("true", "false"), DependsOn: updating, Description: "Whether to insert when nothing matches."},
		{Name: "Update Query Key", Expressions: perFile, DependsOn: updating, Description: "The fields, with commas between them, whose values pick what to update."},
		{Name: "Update Query", Aliases: []string{"putmongo-update-query"}, Expressions: perFile, DependsOn: updating,
			Description: "A query that picks what to update. The values of expressions in it stay data."},
		{Name: "Update Mode", Aliases: []string{"put-mongo-update-mode"}, Default: "doc", DependsOn: updating, Description: "Whether the content replaces the document, or holds operators such as $set.",
			Choices: []component.Choice{{Value: "doc", Aliases: []string{"With whole document"}}, {Value: "operators", Aliases: []string{"With operators enabled"}}}},
		{Name: "Update Method", Default: "one", Choices: methods, DependsOn: component.When("Update Mode", "operators"), Description: "How many of the matches to update."},
		{Name: "Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet, Description: "The content's encoding."},
	}...),
	Ignored: ignored,
	Check: func(c *component.Config) {
		if checkConnection(c); c.Text("Mode") == "update" && c.Has("Update Query Key") == c.Has("Update Query") {
			c.Invalid("Update Query Key", "or Update Query is needed for an update, but not both")
		}
		documentProperty(c, "Update Query")
	},
	Relationships: written,
	Attributes: map[string]string{
		"mongo.put.update.match.count": "The number of documents that an update matched.", "mongo.put.update.modify.count": "The number that it changed.",
		"mongo.put.upsert.id": "The _id of the document that it inserted.",
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &put{
			source: newSource(c), charset: component.Parsed(c, "Character Set", java.Charset),
			inserting: c.Text("Mode") == "insert", upsert: c.Bool("Upsert"), operators: c.Text("Update Mode") == "operators", method: c.Text("Update Method"),
			keys: component.PerFlowFile(c, "Update Query Key", component.AsText), query: documentProperty(c, "Update Query"),
		}, nil
	},
}

type put struct {
	source
	charset                      encoding.Encoding
	inserting, upsert, operators bool
	method                       string
	keys                         func(*component.FlowFile) (string, error)
	query                        func(*component.FlowFile) (bson.D, error)
}

type inserts struct {
	files     []*component.FlowFile
	documents []bson.Raw
}

func (p *put) Trigger(ctx context.Context, s component.Session) error {
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	groups := map[namespace]*inserts{}
	for count, size := 0, 0; count < insertsPerTrigger && size < maxDocument; count++ {
		files := s.Get(1)
		if len(files) == 0 {
			break
		}
		f := files[0]
		n, document, err := p.read(f)
		if err == nil && !p.inserting {
			settle(s, f, p.update(ctx, p.collection(n), f, document))
			return nil
		}
		var raw bson.Raw
		if err == nil {
			raw, err = encode(document)
		}
		if err != nil {
			s.Fail(f, err)
			continue
		}
		if groups[n] == nil {
			groups[n] = &inserts{}
		}
		groups[n].files, groups[n].documents, size = append(groups[n].files, f), append(groups[n].documents, raw), size+len(raw)
	}
	for n, group := range groups {
		_, err := p.collection(n).InsertMany(ctx, group.documents, options.InsertMany().SetOrdered(false))
		verdicts := slices.Repeat([]error{classify(err)}, len(group.files))
		if partial, ok := errors.AsType[mongo.BulkWriteException](err); ok && partial.WriteConcernError == nil && len(partial.WriteErrors) > 0 {
			clear(verdicts)
			for _, refusal := range partial.WriteErrors {
				verdicts[refusal.Index] = classify(refusal.WriteError)
			}
		}
		for i, f := range group.files {
			settle(s, f, verdicts[i])
		}
	}
	return nil
}

func settle(s component.Session, f *component.FlowFile, err error) {
	if err != nil {
		s.Fail(f, err)
	} else {
		s.Transfer(f, "success")
	}
}

// encode refuses a document that would make the driver refuse its whole batch.
func encode(document bson.D) (bson.Raw, error) {
	raw, err := bson.Marshal(document)
	if len(raw) > maxDocument {
		return nil, fmt.Errorf("the document takes %d bytes, and MongoDB's limit is 16 MB", len(raw))
	}
	return raw, err
}

func (p *put) read(f *component.FlowFile) (n namespace, document bson.D, err error) {
	if n, err = p.namespace(f); err != nil {
		return n, nil, err
	}
	data, err := f.Content.Bytes()
	if err == nil {
		data, err = p.charset.NewDecoder().Bytes(data)
	}
	if err == nil {
		document, err = parseDocument(data)
	}
	if err != nil {
		return n, nil, fmt.Errorf("the content: %w", err)
	}
	return n, document, nil
}

func (p *put) update(ctx context.Context, collection *mongo.Collection, f *component.FlowFile, document bson.D) error {
	query, err := p.query(f)
	if err == nil && query == nil {
		query, document, err = p.keyed(f, document)
	}
	if err != nil {
		return err
	}
	var model mongo.WriteModel = mongo.NewReplaceOneModel().SetFilter(query).SetReplacement(document).SetUpsert(p.upsert)
	if p.operators {
		if model, err = updateModel(p.method, f, query, document, p.upsert); err != nil {
			return err
		}
	}
	result, err := collection.BulkWrite(ctx, []mongo.WriteModel{model})
	if err != nil {
		return classify(err)
	}
	f.Set("mongo.put.update.match.count", strconv.FormatInt(result.MatchedCount, 10))
	f.Set("mongo.put.update.modify.count", strconv.FormatInt(result.ModifiedCount, 10))
	for _, id := range result.UpsertedIDs {
		if object, ok := id.(bson.ObjectID); ok {
			id = object.Hex()
		}
		f.Set("mongo.put.upsert.id", fmt.Sprint(id))
	}
	return nil
}

// keyed returns the query that the update keys make, and what is left of the document to write.
func (p *put) keyed(f *component.FlowFile, document bson.D) (query, rest bson.D, err error) {
	list, err := p.keys(f)
	if err != nil {
		return nil, nil, err
	}
	keys := component.SplitList(list)
	for i, e := range document {
		if text, ok := e.Value.(string); ok && e.Key == "_id" && list == "_id" {
			if id, err := bson.ObjectIDFromHex(text); err == nil {
				document[i].Value = id
			}
		}
	}
	query, err = byKeys(document, keys)
	return query, slices.DeleteFunc(document, func(e bson.E) bool {
		return slices.Contains(keys, e.Key) && (p.operators || strings.Contains(e.Key, "."))
	}), err
}

func updateModel(method string, f *component.FlowFile, query, change bson.D, upsert bool) (mongo.WriteModel, error) {
	if method == "flowfile-attribute" {
		method, _ = f.Attribute("mongodb.update.mode")
	}
	switch strings.ToLower(method) {
	case "one":
		return mongo.NewUpdateOneModel().SetFilter(query).SetUpdate(change).SetUpsert(upsert), nil
	case "many":
		return mongo.NewUpdateManyModel().SetFilter(query).SetUpdate(change).SetUpsert(upsert), nil
	}
	return nil, fmt.Errorf("the attribute mongodb.update.mode is %.80q, not one or many", method)
}
