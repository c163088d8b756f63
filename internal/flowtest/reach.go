package flowtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// contained lists the types that, given local files to read, have no effect
// outside the process. Every other type is taken to reach outside, so one that
// is missing here costs a line in a test, and never a request to a live system.
var contained = sync.OnceValue(func() []string {
	return strings.Fields(`
	AttributesToCSV AttributesToJSON CalculateRecordStats CompressContent ControlRate ConvertAvroToJSON
	ConvertCharacterSet ConvertExcelToCSVProcessor ConvertRecord CryptographicHashContent DeduplicateRecord
	DistributeLoad DuplicateFlowFile EncodeContent EvaluateJsonPath EvaluateXPath ExtractRecordSchema ExtractText
	FlattenJson ForkEnrichment ForkRecord HashContent IdentifyMimeType InferAvroSchema JoinEnrichment
	JoltTransformJSON JoltTransformRecord LogAttribute LogMessage LookupAttribute LookupRecord MergeContent
	MergeRecord ModifyBytes MonitorActivity PartitionRecord QueryRecord RemoveRecordField RenameRecordField
	ReplaceText RetryFlowFile RouteOnAttribute RouteOnContent RouteText SplitAvro SplitContent SplitJson SplitRecord
	SplitText SplitXml UnpackContent UpdateAttribute UpdateCounter UpdateRecord ValidateJson ValidateRecord

	DetectDuplicate DistributedMapCacheLookupService FetchDistributedMapCache MapCacheClientService
	MapCacheServer Notify PutDistributedMapCache Wait

	AvroReader AvroRecordSetWriter AvroSchemaRegistry CSVReader CSVRecordLookupService CSVRecordSetWriter
	ConfluentEncodedSchemaReferenceReader ConfluentEncodedSchemaReferenceWriter ExcelReader
	FreeFormTextRecordSetWriter GrokReader JsonPathReader JsonRecordSetWriter JsonTreeReader ParquetReader
	ParquetRecordSetWriter PEMEncodedSSLContextProvider PropertiesFileLookupService SimpleCsvFileLookupService
	SimpleKeyValueLookupService StandardSSLContextService Syslog5424Reader SyslogReader XMLReader XMLRecordSetWriter`)
})

// reach says how a component may reach outside, or returns "" if it cannot or is allowed to.
func (r *rig) reach(c *flow.Component) string {
	if r.real[c.ID] {
		return ""
	}
	d, _ := r.registry.Find(c.Type)
	if d == nil || c.Python != nil || !slices.Contains(contained(), d.Name()) {
		return fmt.Sprintf("%q (%s) may reach outside", c.Name, component.ShortType(c.Type))
	}
	for key, value := range c.Properties {
		if p := d.Describe(key); p != nil && p.Resource&component.URL != 0 && namesURL(value.Text, p.Resource) {
			return fmt.Sprintf("%q may fetch its %s", c.Name, key)
		}
	}
	for _, service := range r.servicesOf(c) {
		if how := r.reach(service); how != "" {
			return how
		}
	}
	return ""
}

// namesURL also holds for an expression, whose value is not known yet.
func namesURL(text string, kinds component.ResourceKind) bool {
	items := []string{strings.TrimSpace(text)}
	if kinds&component.Many != 0 {
		items = component.SplitList(text)
	}
	return slices.ContainsFunc(items, func(item string) bool {
		return strings.HasPrefix(item, "${") || strings.HasPrefix(strings.ToLower(item), "http")
	})
}

// servicesOf returns the services that a component's properties refer to.
func (r *rig) servicesOf(c *flow.Component) (services []*flow.Component) {
	d := c.Definition
	if d == nil {
		d, _ = r.registry.Find(c.Type)
	}
	for key, value := range c.Properties {
		id := value.Text
		if c.Unchecked != nil {
			id = c.Unchecked.Services[key]
		} else if d == nil || d.Describe(key) == nil || d.Describe(key).Service == nil {
			continue
		}
		if at := slices.IndexFunc(r.plan.Services, func(s flow.Service) bool { return s.ID == id }); at >= 0 && id != c.ID {
			services = append(services, &r.plan.Services[at].Component)
		}
	}
	return services
}
