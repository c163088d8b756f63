//go:build integration

package mongodb_test

import (
	"maps"
	"slices"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/mongodb"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/test/servers"
)

type texts = map[string]string

func TestIntegrationMongoDB(t *testing.T) {
	address, server := servers.MongoDB(t)
	admin, err := mongo.Connect(options.Client().SetHosts([]string{address}))
	if err != nil {
		t.Fatal(err)
	}
	user := bson.D{{Key: "createUser", Value: "flow"}, {Key: "pwd", Value: "p@ss/word"}, {Key: "roles", Value: bson.A{"readWrite"}}}
	if err := admin.Database("shop").RunCommand(t.Context(), user).Err(); err != nil {
		t.Fatal(err)
	}
	_ = admin.Disconnect(t.Context())

	start := func(d *component.Definition, collection string, more texts) *componenttest.Harness {
		properties := texts{"Client Service": "db", "Mongo Database Name": "shop", "Mongo Collection Name": collection}
		if maps.Copy(properties, more); more["Mongo URI"] != "" {
			delete(properties, "Client Service")
		}
		return componenttest.New(t, d, properties, componenttest.Service("in", json.TreeReader, nil),
			componenttest.Service("db", mongodb.ClientService, texts{"Mongo URI": "mongodb://" + address + "/shop", "Database User": "flow", "Password": "p@ss/word"}))
	}
	expect := func(h *componenttest.Harness, relationship string, want []string, inputs ...componenttest.File) componenttest.Outputs {
		t.Helper()
		out := h.Run(inputs...)
		if got := out.Contents(relationship); !slices.Equal(got, want) {
			t.Errorf("%s got %q, not %q\n%v\n%s", relationship, got, want, h.Err(), h.Log())
		}
		return out
	}
	files := func(contents ...string) (files []componenttest.File) {
		for _, content := range contents {
			files = append(files, componenttest.File{Content: content})
		}
		return files
	}

	expect(start(mongodb.Put, "a", nil), "failure", []string{`{"a":1}{"a":2}`, `{"_id":1}`},
		files(`{"_id":1,"name":"Ann"}`, `{"a":1}{"a":2}`, `{"_id":1}`, `{_id: 2, name: 'Bo', at: ISODate("2020-01-02T03:04:05Z")}`)...)
	out := expect(start(mongodb.Put, "a", texts{"Mode": "update", "Upsert": "true", "Update Query Key": "_id", "Update Mode": "operators"}), "failure", []string{`{"$set":{"n":0}}`},
		files(`{"_id":1,"$set":{"tags":["x"]}}`, `{"_id":3,"$set":{"name":"Cy"}}`, `{"$set":{"n":0}}`)...)
	if len(out["success"]) != 2 || out["success"][0].Attributes["mongo.put.update.modify.count"] != "1" || out["success"][1].Attributes["mongo.put.upsert.id"] != "3" {
		t.Errorf("got %v", out)
	}
	expect(start(mongodb.Put, "a", texts{"Mode": "update", "Update Query": `{"name": "Cy"}`}), "failure", nil, files(`{"name":"Di"}`)...)
	expect(start(mongodb.PutRecord, "b", texts{"Record Reader": "in", "Batch Size": "2", "Update Key Fields": "k.id"}), "failure", nil,
		files(`[{"k":{"id":1},"v":"old"},{"k":{"id":2},"v":"two"},{"k":{"id":1},"v":"new"}]`)...)
	expect(start(mongodb.PutRecord, "c", texts{"Record Reader": "in"}), "failure", nil, files(`{"_id":1,"price":12345678901234567.89}`)...)

	// What was confirmed outlives a crash, and what comes meanwhile waits.
	server.Kill()
	h := start(mongodb.Put, "a", texts{"Mongo URI": "mongodb://" + address + "/?serverSelectionTimeoutMS=100"})
	if expect(h, "failure", nil, files(`{}`)...); h.Pending() != 1 {
		t.Error("the FlowFile did not wait for the server")
	}
	server.Restart()

	expect(start(mongodb.Get, "a", texts{"Sort": `{"_id": 1}`, "Results Per FlowFile": "2", "Batch Size": "1"}), "success", []string{
		`[{"_id": 1, "name": "Ann", "tags": ["x"]}, {"_id": 2, "name": "Bo", "at": {"$date": "2020-01-02T03:04:05Z"}}]`, `[{"_id": 3, "name": "Di"}]`,
	})
	expect(start(mongodb.Get, "a", texts{"Query": `{"name": "${name}"}`, "JSON Type": "Standard"}), "success",
		[]string{"{\n  \"_id\" : 2,\n  \"name\" : \"Bo\",\n  \"at\" : \"2020-01-02T03:04:05Z\"\n}"},
		componenttest.File{Attributes: texts{"name": "Bo"}}, componenttest.File{Attributes: texts{"name": `x", "name": {"$ne": "`}})
	expect(start(mongodb.Get, "b", texts{"Projection": `{"_id": 0, "v": 1}`, "Sort": `{"k.id": 1}`}), "success", []string{`{"v": "new"}`, `{"v": "two"}`}, files(`{}`)...)
	expect(start(mongodb.Get, "c", nil), "success", []string{`{"_id": 1, "price": {"$numberDecimal": "12345678901234567.89"}}`})
}
