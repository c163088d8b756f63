// Package builtin lists the processors and services that ship with Millrace.
package builtin

import (
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/attributes"
	"millrace.dev/millrace/runtime/processors/enrich"
	"millrace.dev/millrace/runtime/processors/avro"
	"millrace.dev/millrace/runtime/processors/excel"
	"millrace.dev/millrace/runtime/processors/file"
	"millrace.dev/millrace/runtime/processors/generate"
	"millrace.dev/millrace/runtime/processors/hadoop"
	"millrace.dev/millrace/runtime/processors/jolttransform"
	"millrace.dev/millrace/runtime/processors/json"
	"millrace.dev/millrace/runtime/processors/logging"
	"millrace.dev/millrace/runtime/processors/merge"
	"millrace.dev/millrace/runtime/processors/query"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/processors/s3"
	"millrace.dev/millrace/runtime/processors/text"
	"millrace.dev/millrace/runtime/processors/web"
	avrorecords "millrace.dev/millrace/runtime/services/avro"
	"millrace.dev/millrace/runtime/services/aws"
	"millrace.dev/millrace/runtime/services/csv"
	excelrecords "millrace.dev/millrace/runtime/services/excel"
	"millrace.dev/millrace/runtime/services/freeform"
	jsonrecords "millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/lookup"
	"millrace.dev/millrace/runtime/services/logs"
	"millrace.dev/millrace/runtime/services/parquet"
	"millrace.dev/millrace/runtime/services/registry"
	"millrace.dev/millrace/runtime/services/ssl"
	xmlrecords "millrace.dev/millrace/runtime/services/xml"
)

// Registry returns every built-in component.
var Registry = sync.OnceValue(func() *component.Registry {
	return component.NewRegistry(
		// One line for each component, by family.
		file.GetFile,
		file.PutFile,
		file.ListFile,
		file.FetchFile,
		file.DeleteFile,
		hadoop.ListHDFS,
		hadoop.FetchHDFS,
		hadoop.GetHDFS,
		hadoop.PutHDFS,
		hadoop.DeleteHDFS,
		hadoop.ListCDPObjectStore,
		hadoop.FetchCDPObjectStore,
		hadoop.PutCDPObjectStore,
		hadoop.DeleteCDPObjectStore,
		s3.List,
		s3.Fetch,
		s3.Put,
		s3.Delete,
		aws.CredentialsService,
		web.ListenHTTP,
		ssl.StandardSSLContextService,
		ssl.PEMEncodedSSLContextProvider,
		generate.GenerateFlowFile,
		merge.MergeContent,
		jsonrecords.TreeReader,
		jsonrecords.Writer,
		csv.Reader,
		csv.Writer,
		jsonrecords.PathReader,
		avrorecords.Reader,
		avrorecords.Writer,
		xmlrecords.Reader,
		xmlrecords.Writer,
		parquet.Reader,
		parquet.Writer,
		excelrecords.Reader,
		freeform.Writer,
		logs.GrokReader,
		logs.SyslogReader,
		logs.Syslog5424Reader,
		avro.InferAvroSchema,
		avro.ConvertAvroToJSON,
		avro.SplitAvro,
		excel.ConvertExcelToCSV,
		registry.ConfluentSchemaRegistry,
		registry.ConfluentEncodedSchemaReferenceReader,
		registry.ConfluentEncodedSchemaReferenceWriter,
		registry.AvroSchemaRegistry,
		records.ConvertRecord,
		text.ExtractText,
		text.ReplaceText,
		text.SplitText,
		query.QueryRecord,
		enrich.LookupRecord,
		enrich.LookupAttribute,
		enrich.ForkEnrichment,
		enrich.JoinEnrichment,
		lookup.KeyValue,
		lookup.PropertiesFile,
		lookup.CSVValue,
		lookup.CSVRecord,
		web.RestLookupService,
		attributes.RouteOnAttribute,
		attributes.UpdateAttribute,
		json.AttributesToJSON,
		json.EvaluateJSONPath,
		json.SplitJSON,
		jolttransform.JSON,
		jolttransform.Record,
		merge.MergeRecord,
		records.UpdateRecord,
		records.SplitRecord,
		records.PartitionRecord,
		records.ValidateRecord,
		records.ForkRecord,
		records.RemoveRecordField,
		records.RenameRecordField,
		records.DeduplicateRecord,
		records.CalculateRecordStats,
		records.ExtractRecordSchema,
		logging.LogAttribute,
		logging.LogMessage,
		web.InvokeHTTP,
	)
})
