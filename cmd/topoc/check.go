package main

import (
	"encoding/json"
	"os"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

type checkCmd struct {
	Sources sourceArgs `embed:""`
	JSON    bool       `help:"Print the diagnostics as a JSON array on standard output."`
}

func (c *checkCmd) Run() error {
	result, err := c.Sources.compile(compile.Request{DiagnoseOnly: true})
	if err != nil {
		return err
	}
	if !c.JSON {
		return report(result.diags)
	}
	if err := printJSON(result.diags); err != nil {
		return err
	}
	return statusOf(result.diags)
}

type jsonMessage struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Length  int    `json:"length"`
	Message string `json:"message"`
}

type jsonDiagnostic struct {
	jsonMessage
	Severity string        `json:"severity"`
	Hint     string        `json:"hint,omitempty"`
	Related  []jsonMessage `json:"related,omitempty"`
}

func messageAt(span dsl.Span, message string) jsonMessage {
	return jsonMessage{File: span.Path, Line: span.Line, Column: span.Column, Length: span.Length, Message: message}
}

func printJSON(diags dsl.Diagnostics) error {
	list := make([]jsonDiagnostic, len(diags))
	for i, d := range diags {
		list[i] = jsonDiagnostic{jsonMessage: messageAt(d.Span, d.Message), Severity: "error", Hint: d.Hint}
		if d.Warning {
			list[i].Severity = "warning"
		}
		for _, related := range d.Related {
			list[i].Related = append(list[i].Related, messageAt(related.Span, related.Message))
		}
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}
