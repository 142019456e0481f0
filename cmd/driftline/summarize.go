package main

import "errors"

type summarizeCmd struct{}

func (*summarizeCmd) Run() error { return errors.New("summarize is not built yet") }
