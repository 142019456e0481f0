package main

import "errors"

type genCmd struct{}

func (*genCmd) Run() error { return errors.New("gen is not built yet") }
