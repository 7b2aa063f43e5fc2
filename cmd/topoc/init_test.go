package main

import "testing"

func TestNamesFor(t *testing.T) {
	for folder, want := range map[string][2]string{
		"hello":     {"hello", "example.com/hello"},
		"my-app.v2": {"my_app_v2", "example.com/my-app-v2"},
		"_9 lives":  {"lives", "example.com/_9-lives"},
		"2024":      {"wordcount", "example.com/2024"},
		"数据":        {"wordcount", "example.com/wordcount"},
		"v1":        {"v1", "example.com/wordcount"},
		"con":       {"wordcount", "example.com/wordcount"},
		"/":         {"wordcount", "example.com/wordcount"},
	} {
		if topology, path := namesFor(folder); [2]string{topology, path} != want {
			t.Errorf("%q gives %s and %s, want %v", folder, topology, path, want)
		}
	}
}
