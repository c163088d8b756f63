package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/uuid"
	"sigs.k8s.io/yaml"
)

// A flowSpec is the part of a FlowDefinition's spec that the workloads use.
type flowSpec struct {
	Processors, Services map[string]componentSpec
	Connections          map[string]struct {
		From, To      string
		Relationships []string
		MaxCount      int
	}
}

type componentSpec struct {
	Type          string
	Properties    map[string]string
	AutoTerminate []string
	Scheduling    struct {
		Period      string
		Concurrency int
	}
}

// readFlow lays each file over the one before, and refuses a field that would not reach NiFi.
func readFlow(paths ...string) (flowSpec, error) {
	merged := []byte("{}")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err == nil {
			merged, err = jsonpatch.MergePatch(merged, text)
		}
		if err != nil {
			return flowSpec{}, fmt.Errorf("read %s: %w", path, err)
		}
	}
	var definition struct {
		APIVersion, Kind, Metadata any
		Spec                       flowSpec
	}
	err := yaml.UnmarshalStrict(merged, &definition)
	return definition.Spec, err
}

// packages holds the Java packages of the types that are not standard processors.
var packages = map[string]string{
	"UpdateAttribute": "processors.attributes", "CSVReader": "csv", "JsonTreeReader": "json", "JsonRecordSetWriter": "json",
}

// earlierKeys holds the keys that NiFi 2 began with, which its later versions rename as they load a flow.
var earlierKeys = map[string]string{
	"Record Reader": "record-reader", "Record Writer": "record-writer", "Replacement Value Strategy": "replacement-value-strategy",
	"Output Grouping": "output-grouping", "CSV Parser": "csv-reader-csv-parser", "Demarcator": "Demarcator File",
	"Maximum Thread Pool Size": "max-thread-pool-size",
}

type object = map[string]any

// forNiFi returns the flow as the flow.json of a NiFi instance, with everything started.
func (f flowSpec) forNiFi() ([]byte, error) {
	none := []object{}
	processors, services, connections := none, none, none
	for name, spec := range f.Services {
		services = append(services, f.component(name, spec, object{"scheduledState": "ENABLED"}))
	}
	for name, spec := range f.Processors {
		processors = append(processors, f.component(name, spec, object{
			"scheduledState": "RUNNING", "executionNode": "ALL", "autoTerminatedRelationships": append([]string{}, spec.AutoTerminate...),
			"schedulingStrategy": "TIMER_DRIVEN", "schedulingPeriod": cmp.Or(spec.Scheduling.Period, "0 sec"),
			"concurrentlySchedulableTaskCount": max(spec.Scheduling.Concurrency, 1), "penaltyDuration": "30 sec",
			// Commits are batched where the type allows it, and no processor sleeps long on finding no work.
			"runDurationMillis": 25, "yieldDuration": "10 millis",
		}))
	}
	end := func(name string) object { return object{"id": id(name), "groupId": id(""), "type": "PROCESSOR"} }
	for name, c := range f.Connections {
		connections = append(connections, element(name, object{
			"source": end(c.From), "destination": end(c.To), "selectedRelationships": c.Relationships, "labelIndex": 0, "zIndex": 0,
			"backPressureObjectThreshold": cmp.Or(c.MaxCount, 10_000), "backPressureDataSizeThreshold": "1 GB", "flowFileExpiration": "0 sec",
		}))
	}
	return json.Marshal(object{
		"encodingVersion": object{"majorVersion": 2, "minorVersion": 0}, "maxTimerDrivenThreadCount": 10,
		"parameterContexts": none, "parameterProviders": none, "controllerServices": none, "reportingTasks": none, "flowAnalysisRules": none, "registries": none,
		"rootGroup": object{
			"identifier": id(""), "instanceIdentifier": id(""), "name": "bench", "position": object{},
			"processors": processors, "controllerServices": services, "connections": connections,
		},
	})
}

func (f flowSpec) component(name string, spec componentSpec, fields object) object {
	properties := map[string]string{}
	for key, value := range spec.Properties {
		if _, isService := f.Services[value]; isService {
			value = id(value)
		}
		properties[cmp.Or(earlierKeys[key], key)] = value
	}
	fields["type"] = strings.Join([]string{"org.apache.nifi", cmp.Or(packages[spec.Type], "processors.standard"), spec.Type}, ".")
	// In place of a bundle that it lacks, NiFi takes the only one that has the type.
	fields["bundle"] = object{"group": "default", "artifact": "unknown", "version": "unversioned"}
	fields["properties"], fields["propertyDescriptors"], fields["bulletinLevel"] = properties, object{}, "WARN"
	return element(name, fields)
}

func element(name string, fields object) object {
	fields["name"], fields["identifier"], fields["instanceIdentifier"] = name, id(name), id(name)
	fields["groupIdentifier"], fields["position"] = id(""), object{}
	return fields
}

func id(name string) string { return uuid.NewSHA1(uuid.Nil, []byte(name)).String() }
