package main

import "errors"

type forgetCmd struct{}

func (*forgetCmd) Run() error { return errors.New("forget is not built yet") }
