// Package gostructs runs a topology whose tuples are the Go types of package model.
package gostructs

//go:generate go tool topoc generate
