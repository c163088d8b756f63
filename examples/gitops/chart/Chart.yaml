apiVersion: v2
name: flows
description: Deploys NiFi exports as Millrace flows
version: 0.1.0
