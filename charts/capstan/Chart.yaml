apiVersion: v2
name: capstan
description: A Cluster API infrastructure provider for AWS that serves CAPA's API
version: 3.0.0
appVersion: v3.0.0
