package main

import "errors"

type scanCmd struct{}

func (*scanCmd) Run() error { return errors.New("scan is not built yet") }
