// Package syslog parses syslog messages. [Parse] takes the header that RFC 3164
// and RFC 5424 share and leaves the rest as the body; [Parse5424] takes all of
// RFC 5424. What they return is made of slices of the text that they are given.
package syslog

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Message holds its parts as they were written. One that is absent, or that
// was written as "-", is empty.
type Message struct {
	Priority, Version, Timestamp, Hostname, Body string
	// Severity and Facility are the two numbers that Priority holds.
	Severity, Facility int

	// Only [Parse5424] sets the rest.
	AppName, ProcID, MessageID string
	Structured                 []Element
}

// An Element is one bracket of structured data.
type Element struct {
	ID         string
	Parameters []Parameter
}

// A Parameter is a name and its value, unescaped.
type Parameter struct{ Name, Value string }

// Parse reads the priority, version, timestamp and host of a message in either
// format. A final line break is no part of the body.
func Parse(text string) (Message, error) {
	m, rest, err := parsePriority(text)
	if err != nil {
		return m, err
	}
	// A version is one digit, and a year starts with four.
	if fits(rest, "0") && !fits(rest, "0000-") {
		m.Version, rest = rest[:1], rest[1:]
	}
	rest = strings.TrimPrefix(rest, " ")
	switch {
	case fits(rest, "Aaa 00 00:00:00 "), fits(rest, "Aaa  0 00:00:00 "):
		m.Timestamp, rest = rest[:15], rest[16:]
	case fits(rest, "Aaa 0 00:00:00 "):
		m.Timestamp, rest = rest[:14], rest[15:]
	case fits(rest, "Aaa  00 00:00:00 "):
		m.Timestamp, rest = rest[:16], rest[17:]
	case fits(rest, isoStart), fits(rest, "- "):
		m.Timestamp, rest = word(rest)
	default:
		return m, errors.New("no timestamp follows the priority")
	}
	if !strings.Contains(rest, " ") || rest[0] == ' ' {
		return m, errors.New("no host and body follow the timestamp")
	}
	m.Hostname, m.Body = word(rest)
	return m, nil
}

// Parse5424 reads a message in the format of RFC 5424.
func Parse5424(text string) (Message, error) {
	m, rest, err := parsePriority(text)
	if err != nil {
		return m, err
	}
	for _, part := range []*string{&m.Version, &m.Timestamp, &m.Hostname, &m.AppName, &m.ProcID, &m.MessageID} {
		*part, rest = word(rest)
	}
	switch _, err := strconv.ParseUint(m.Version, 10, 16); {
	case err != nil:
		return m, errors.New("no version follows the priority, as in <34>1")
	case m.Timestamp != "" && !fits(m.Timestamp, isoStart):
		return m, fmt.Errorf("%.40q is not a timestamp such as 2024-05-06T07:08:09Z", m.Timestamp)
	case rest == "-" || fits(rest, "- "):
		rest = rest[1:]
	case !fits(rest, "["):
		return m, errors.New("the header is not followed by structured data or by -")
	}
	for fits(rest, "[") {
		var element Element
		if element, rest, err = parseElement(rest[1:]); err != nil {
			return m, err
		}
		m.Structured = append(m.Structured, element)
	}
	m.Body = strings.TrimPrefix(strings.TrimPrefix(rest, " "), "\uFEFF")
	return m, nil
}

const isoStart = "0000-00-00T00:00:00"

func parsePriority(text string) (m Message, rest string, err error) {
	text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	if fits(text, "<0>") || fits(text, "<00>") || fits(text, "<000>") {
		m.Priority, rest, _ = strings.Cut(text[1:], ">")
		priority, err := strconv.Atoi(m.Priority)
		m.Severity, m.Facility = priority%8, priority/8
		return m, rest, err
	}
	return m, "", errors.New("it does not start with a priority, such as <34>")
}

func parseElement(text string) (e Element, rest string, err error) {
	end := strings.IndexAny(text, " ]")
	if end <= 0 {
		return e, "", errors.New("structured data has no name, or no closing bracket")
	}
	for e.ID, rest = text[:end], text[end:]; fits(rest, " "); {
		name, value, ok := strings.Cut(rest[1:], `="`)
		for end = 0; end < len(value) && value[end] != '"'; end++ {
			if value[end] == '\\' {
				end++
			}
		}
		if !ok || end >= len(value) || strings.ContainsAny(name, " ]") {
			return e, "", fmt.Errorf(`a parameter of %.40q is not written as name="value"`, e.ID)
		}
		if value, rest = value[:end], value[end+1:]; strings.Contains(value, `\`) {
			value = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\]`, `]`).Replace(value)
		}
		e.Parameters = append(e.Parameters, Parameter{name, value})
	}
	if !fits(rest, "]") {
		return e, "", fmt.Errorf("the structured data %.40q has no closing bracket", e.ID)
	}
	return e, rest[1:], nil
}

// word cuts text at its first space, and reads "-" as nothing.
func word(text string) (first, rest string) {
	if first, rest, _ = strings.Cut(text, " "); first == "-" {
		first = ""
	}
	return first, rest
}

// fits reports whether text starts in a shape, in which 0 is any digit, A any
// capital and a any small letter.
func fits(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		low, high := shape[i], shape[i]
		switch low {
		case '0':
			high = '9'
		case 'A', 'a':
			high += 'z' - 'a'
		}
		if text[i] < low || text[i] > high {
			return false
		}
	}
	return true
}
