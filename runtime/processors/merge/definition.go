// Package merge holds MergeContent and MergeRecord, which make one FlowFile out of many.
//
// Package bin decides which FlowFiles go together, and when. This one writes a
// closed bin in one of the merge formats, and works out the result's attributes.
package merge

import (
	"errors"
	"fmt"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

const (
	binPacking = "Bin-Packing Algorithm"
	defragment = "Defragment"

	concatFormat   = "Binary Concatenation"
	tarFormat      = "TAR"
	zipFormat      = "ZIP"
	streamV3Format = "FlowFile Stream, v3"
	streamV2Format = "FlowFile Stream, v2"
	tarV1Format    = "FlowFile Tar, v1"
	avroFormat     = "Avro"

	keepCommon = "Keep Only Common Attributes"
	keepUnique = "Keep All Unique Attributes"

	firstMetadata  = "Use First Metadata"
	commonMetadata = "Keep Only Common Metadata"
	sameMetadata   = "Do Not Merge Uncommon Metadata"
	noMetadata     = "Ignore Metadata"

	lastInBin  = "Last in Bin"
	firstInBin = "First in New Bin"
	isolated   = "Isolated"
)

var whenPacking = component.When("Merge Strategy", binPacking)

var attributeStrategy = component.Property{
	Name: "Attribute Strategy", Default: keepCommon, Required: true, Description: "Which attributes the result inherits.",
	Choices: []component.Choice{
		{Value: keepCommon, Description: "Those that every FlowFile has, with the same value."},
		{Value: keepUnique, Description: "Those on whose value no two FlowFiles disagree."},
	},
}

var relationships = []component.Relationship{
	{Name: "merged", Description: "The results."},
	{Name: "original", Description: "The FlowFiles of each bin that was merged."},
	{Name: "failure", Description: "The FlowFiles that could not be merged."},
}

// MergeContent joins FlowFiles into one.
var MergeContent = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.MergeContent",
	Summary: "Gathers FlowFiles into bins, by count, size and age or as the fragments of one whole, and joins each bin into one FlowFile.",
	Serial:  true,
	Properties: []component.Property{
		{
			Name: "Merge Strategy", Default: binPacking, Required: true, Description: "Which FlowFiles go together.",
			Choices: []component.Choice{
				{Value: binPacking, Description: "Any that fit within the limits on entries and size."},
				{Value: defragment, Description: "The fragment.count that share a fragment.identifier, in the order of fragment.index."},
			},
		},
		{
			Name: "Merge Format", Default: concatFormat, Required: true, Description: "How their contents are joined.",
			Choices: []component.Choice{
				{Value: tarFormat, Description: "A TAR archive. The tar.permissions attribute, in octal, gives an entry its mode."},
				{Value: zipFormat, Description: "A ZIP archive. A FlowFile whose name is taken goes to failure too."},
				{Value: streamV3Format, Description: "NiFi's packaging of content with attributes."},
				{Value: streamV2Format, Description: "The same, without a signature."},
				{Value: tarV1Format, Description: "The oldest packaging: a TAR archive for each FlowFile."},
				{Value: concatFormat, Description: "One after another, with optional delimiters."},
				{Value: avroFormat, Description: "One Avro file. A FlowFile whose schema or codec differs from the first's goes to failure too."},
			},
		},
		attributeStrategy,
		{
			Name: "Correlation Attribute Name", Expressions: component.FlowFileAttributes, Validate: component.NonBlank, DependsOn: whenPacking,
			Description: "Keeps FlowFiles with different values of this attribute in different bins.",
		},
		{
			Name: "Metadata Strategy", Aliases: []string{"mergecontent-metadata-strategy"}, Default: sameMetadata, Required: true,
			DependsOn: component.When("Merge Format", avroFormat), Description: "What becomes of the metadata in the Avro files' headers.",
			Choices: []component.Choice{
				{Value: firstMetadata, Description: "The first file's is kept."},
				{Value: commonMetadata, Description: "The first file's is kept, and a file that contradicts it is left out."},
				{Value: noMetadata, Description: "None is kept."},
				{Value: sameMetadata, Description: "The first file's is kept, and a file that contradicts or adds to it is left out."},
			},
		},
		{
			Name: "Minimum Number of Entries", Default: "1", Required: true, Validate: component.PositiveInteger, DependsOn: whenPacking,
			Description: "How many FlowFiles a bin needs before it is merged for lack of more.",
		},
		{
			Name: "Maximum Number of Entries", Default: "1000", Required: true, Validate: component.PositiveInteger, DependsOn: whenPacking,
			Description: "How many FlowFiles fill a bin.",
		},
		{
			Name: "Minimum Group Size", Default: "0 B", Required: true, Validate: component.DataSize, DependsOn: whenPacking,
			Description: "How much content a bin needs before it is merged for lack of more.",
		},
		{
			Name: "Maximum Group Size", Validate: component.DataSize, DependsOn: whenPacking,
			Description: "How much content fills a bin. A larger FlowFile goes by itself.",
		},
		{
			Name: "Bin Termination Check", Expressions: component.FlowFileAttributes, DependsOn: whenPacking,
			Description: "An expression that is true for a FlowFile which ends its bin, however little that holds.",
		},
		{
			Name: "FlowFile Insertion Strategy", Default: lastInBin, Required: true, DependsOn: component.When("Bin Termination Check"),
			Description: "Where the FlowFile that ends a bin goes.",
			Choices: []component.Choice{
				{Value: lastInBin, Description: "Into the bin that it ends."},
				{Value: firstInBin, Description: "Into the next bin."},
				{Value: isolated, Description: "Into a bin of its own."},
			},
		},
		{
			Name: "Max Bin Age", Validate: atLeastASecond,
			Description: "How long a bin may stay open. An incomplete set of fragments then goes to failure.",
		},
		{
			Name: "Maximum Number of Bins", Aliases: []string{"Maximum number of Bins"}, Default: "5", Required: true,
			Validate: component.PositiveInteger, Description: "How many bins may be open. Beyond that, the oldest is closed.",
		},
		{
			Name: "Delimiter Strategy", Default: "Do Not Use Delimiters", Required: true, DependsOn: component.When("Merge Format", concatFormat),
			Description: "What the values of Header, Footer and Demarcator are.",
			Choices: []component.Choice{
				{Value: "Filename", Description: "The paths of files that hold the delimiters."},
				{Value: "Text", Description: "The delimiters themselves."},
				{Value: "Do Not Use Delimiters", Description: "Nothing: they are not used."},
			},
		},
		delimiterProperty("Header", "before the first FlowFile"),
		delimiterProperty("Footer", "after the last FlowFile"),
		delimiterProperty("Demarcator", "between FlowFiles"),
		{
			Name: "Compression Level", Default: "1", Required: true, DependsOn: component.When("Merge Format", zipFormat),
			Choices:     component.OneOf("0", "1", "2", "3", "4", "5", "6", "7", "8", "9"),
			Description: "From 0, for no compression, to 9, for the smallest and slowest.",
		},
		{
			Name: "Keep Path", Default: "false", Required: true, Choices: component.OneOf("true", "false"),
			DependsOn:   component.When("Merge Format", tarFormat, zipFormat),
			Description: "Whether an entry is put in the directory that its path attribute names.",
		},
		{
			Name: "Tar Modified Time", Default: "${file.lastModifiedTime}", Expressions: component.FlowFileAttributes,
			DependsOn:   component.When("Merge Format", tarFormat),
			Description: "An entry's time, in ISO 8601. Any other value gives the time of the merge.",
		},
	},
	Relationships: relationships,
	Attributes: map[string]string{
		"filename":      "A lone FlowFile's name, else the first one's segment.original.filename, else a number; with .tar, .zip or .pkg for those formats.",
		"mime.type":     "The format's type. A concatenation keeps the one that its FlowFiles share.",
		"merge.count":   "The number of FlowFiles in the bin.",
		"merge.bin.age": "How long the bin was open, in milliseconds.",
		"merge.reason":  "Why the bin was closed, such as MAX_ENTRIES_THRESHOLD_REACHED or TIMEOUT.",
		"merge.uuid":    "On the originals, the uuid of the result.",
	},
	Check:        check,
	NewProcessor: newMergeContent,
}

func delimiterProperty(name, where string) component.Property {
	return component.Property{
		Name: name, Aliases: []string{name + " File"}, Expressions: component.FlowFileAttributes,
		DependsOn:   component.When("Delimiter Strategy", "Filename", "Text"),
		Description: fmt.Sprintf("What is written %s. Its expressions see the bin's first FlowFile.", where),
	}
}

func atLeastASecond(text string) error {
	age, err := component.ParseDuration(text)
	if err == nil && age < time.Second {
		return errors.New("is less than 1 second")
	}
	return err
}

func check(c *component.Config) {
	if c.Known("Maximum Number of Entries") && c.Int("Minimum Number of Entries") > c.Int("Maximum Number of Entries") {
		c.Invalid("Minimum Number of Entries", "is above the Maximum Number of Entries, %d; lower it, or raise that", c.Int("Maximum Number of Entries"))
	}
	if c.Known("Maximum Group Size") && c.Size("Minimum Group Size") > c.Size("Maximum Group Size") {
		c.Invalid("Minimum Group Size", "is above the Maximum Group Size; lower it, or raise that")
	}
	if test := c.Expression("Bin Termination Check"); test != nil && (c.Known("Bin Termination Check") || expression.Present(test.Source())) {
		if result, single := test.ResultType(); !single || result != expression.Boolean {
			c.Invalid("Bin Termination Check", "must be one expression that is true or false, such as ${last:equals('yes')}")
		}
	}
}
