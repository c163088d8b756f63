package differential

// exceptions declares where Millrace's descriptors differ from those of the jars.
var exceptions = []struct {
	// newer says that NiFi 2.11, which Millrace follows, differs from the jars in the same way.
	newer bool
	// known quotes some words of the row of docs/compatibility.md that says why.
	known string
	// patterns are regular expressions for whole differences, as TestDescriptors prints them.
	patterns []string
}{
	{newer: true, patterns: []string{
		`ExecuteSQLRecord/Content Output Strategy: NiFi lacks it`,
		`GetFile/Polling Interval/default: NiFi 0 sec, Millrace 30 sec`,
		`Json(Path|Tree)Reader/Parsing Strategy: NiFi lacks it`,
		`JsonRecordSetWriter/Serialized JSON Input Handling: NiFi lacks it`,
		`ListenSyslog/(TCP|UDP) Port: NiFi lacks it`,
		`PutDatabaseRecord/(Pre|Post)-Processing SQL: NiFi lacks it`,
		`ValidateJson/Input Format: NiFi lacks it`,
	}},
	{known: "Keeps them whole unless `Maximum Capture Group Length` is set", patterns: []string{
		`ExtractText/Maximum Capture Group Length/default: NiFi 1024, Millrace `,
	}},
	{known: "Still takes them, so that a 1.x export runs", patterns: []string{
		`\w+/Schema (Access|Write) Strategy/(confluent-encoded|hwx-[\w-]+): NiFi lacks it`,
		`\w+Writer/Schema Protocol Version: NiFi lacks it`,
		`InvokeHTTP/Proxy (Host|Port|Username|Password): NiFi lacks it`,
		`ListenHTTP/Max Data to Receive per Second: NiFi lacks it`,
	}},
	{known: "Offers each one that its kin have", patterns: []string{
		`(\w+Writer|ValidateRecord)/Schema Access Strategy/schema-reference-reader: NiFi lacks it`,
		`ValidateRecord/Schema Reference Reader: NiFi lacks it`,
		`Syslog(5424)?Reader/Schema [\w ]+: NiFi lacks it`,
		`ListFile/Listing Strategy/time-window: NiFi lacks it`,
		`QueryDatabaseTableRecord/Transaction Isolation Level: NiFi lacks it`,
	}},
	{known: "Also writes `ZSTANDARD`", patterns: []string{`AvroRecordSetWriter/Compression Format/ZSTANDARD: NiFi lacks it`}},
	{known: "Takes an `SSL Context Service`", patterns: []string{`PutEmail/SSL Context Service: NiFi lacks it`}},
	{known: "Declares it required under that choice", patterns: []string{
		`ControlRate/(Maximum (Data |FlowFile )?Rate|Rate Controlled Attribute)/required: NiFi false, Millrace true`,
		`DeduplicateRecord/Distributed Map Cache Client/required: NiFi false, Millrace true`,
		`Fetch(File|SFTP)/Move Destination Directory/required: NiFi false, Millrace true`,
		`TailFile/Base Directory/required: NiFi false, Millrace true`,
		`XMLRecordSetWriter/Array Tag Name/required: NiFi false, Millrace true`,
	}},
	{known: "Declares the same behaviour plainly", patterns: []string{
		`DetectDuplicate/FlowFile Description/required: NiFi true, Millrace false`,
		`(Get|Put)SFTP/Remote Path/default: NiFi , Millrace \.`,
		`TailFile/Rolling Filename Pattern/scope: NiFi NONE, Millrace FLOWFILE_ATTRIBUTES`,
	}},
	{known: "have no FlowFile to read", patterns: []string{
		`(Get|List)SFTP/[\w ]+/scope: NiFi FLOWFILE_ATTRIBUTES, Millrace ENVIRONMENT`,
		`QueryDatabaseTable(Record)?/[\w ]+/scope: NiFi ENVIRONMENT, Millrace FLOWFILE_ATTRIBUTES`,
	}},
	{known: "Evaluates both more widely", patterns: []string{
		`Listen(TCP|UDP)/Character Set/scope: NiFi NONE, Millrace ENVIRONMENT`,
		`PutDatabaseRecord/Max Wait Time/scope: NiFi ENVIRONMENT, Millrace FLOWFILE_ATTRIBUTES`,
	}},
}
