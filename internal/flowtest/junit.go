package flowtest

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	junitReport struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string      `xml:"name,attr"`
		Class   string      `xml:"classname,attr"`
		File    string      `xml:"file,attr"`
		Line    int         `xml:"line,attr,omitempty"`
		Seconds string      `xml:"time,attr"`
		Failure *junitFault `xml:"failure"`
		Error   *junitFault `xml:"error"`
		Log     string      `xml:"system-out,omitempty"`
	}
	junitFault struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

func (c *junitCounts) add(r Result) {
	c.Tests++
	if r.Err != nil && r.Broken {
		c.Errors++
	} else if r.Err != nil {
		c.Failures++
	}
}

// WriteJUnit writes results as JUnit XML, with a suite for each file.
func WriteJUnit(w io.Writer, results []Result) error {
	var report junitReport
	for i, r := range results {
		if i == 0 || results[i-1].File != r.File {
			report.Suites = append(report.Suites, junitSuite{Name: r.File})
		}
		c := junitCase{Name: r.Name, Class: r.File, File: r.File, Line: r.Line, Seconds: fmt.Sprintf("%.3f", r.Took.Seconds()), Log: r.Log}
		if r.Err != nil {
			first, _, _ := strings.Cut(r.Err.Error(), "\n")
			if fault := (&junitFault{first, r.Err.Error()}); r.Broken {
				c.Error = fault
			} else {
				c.Failure = fault
			}
		}
		suite := &report.Suites[len(report.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.add(r)
		report.add(r)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
