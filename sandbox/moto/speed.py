"""Replaces the parts of moto whose cost grows with the account, or that load data which is rarely needed."""

import io
import pickle
from functools import cache

import moto.core.responses
import moto.core.utils
import moto.utilities.utils

load_resource = moto.utilities.utils.load_resource
moto.utilities.utils.load_resource = lambda package, path: (
    [] if "instance_type_offerings" in path else load_resource(package, path)
)
moto.core.responses.method_names_from_class = cache(moto.core.utils.method_names_from_class)
moto.core.responses.get_service_model = moto.core.utils.get_service_model = cache(moto.core.utils.get_service_model)

from moto.backends import get_backend
from moto.core.base_backend import BaseBackend
from moto.ec2.exceptions import InvalidInstanceIdError
from moto.ec2.models import instance_types
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import InstanceBackend
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix


class Offerings(dict):
    """Loads one region's instance type offerings when they are first read."""

    def __init__(self, location_type):
        self.location_type = location_type

    def __missing__(self, region):
        path = f"{instance_types.offerings_path}/{self.location_type}/{region}.json"
        offerings = load_resource(instance_types.__name__, path)
        self[region] = [{**each, "LocationType": self.location_type} for each in offerings]
        return self[region]

    def get(self, region, default=None):
        try:
            return self[region]
        except FileNotFoundError:
            return default


for location_type in instance_types.INSTANCE_TYPE_OFFERINGS:
    instance_types.INSTANCE_TYPE_OFFERINGS[location_type] = Offerings(location_type)


def get_tags(self):
    tags = self.ec2_backend.tags.get(self.id, {})
    kind = tags and EC2_PREFIX_TO_RESOURCE.get(get_prefix(self.id), "")
    return [{"resource_id": self.id, "resource_type": kind, "key": key, "value": tags[key]} for key in tags]


def all_instances(backend):
    return (instance for reservation in backend.reservations.values() for instance in reservation.instances)


def get_instance(self, instance_id):
    index = vars(self).setdefault("instance_index", {})
    if instance_id not in index:
        index.update((instance.id, instance) for instance in all_instances(self))
    if instance_id not in index:
        raise InvalidInstanceIdError(instance_id)
    return index[instance_id]


TaggedEC2Resource.get_tags = get_tags
InstanceBackend.get_instance = get_instance
InstanceBackend.get_instance_by_id = lambda self, instance_id: next(
    (instance for instance in all_instances(self) if instance.id == instance_id), None
)


class Fingerprinter(pickle.Pickler):
    """Writes one resource's state, naming other resources by id. An instance includes its interfaces."""

    def reducer_override(self, value):
        if isinstance(value, type):
            return NotImplemented
        if isinstance(value, BaseBackend) or callable(value):
            return str, ()
        if isinstance(value, TaggedEC2Resource) and hasattr(value, "id"):
            inner = isinstance(value, NetworkInterface) or type(value).__name__ == "SecurityGroupRule"
            return list, ([vars(value) if inner else value.id],)
        return NotImplemented


def resources(backend, store):
    """What a store holds, by id."""
    if store == "instances":
        return {instance.id: instance for instance in all_instances(backend)}
    if store == "addresses":
        return {address.allocation_id: address for address in backend.addresses}
    if store in ("subnets", "groups"):
        return {key: each for part in getattr(backend, store).values() for key, each in part.items()}
    if store == "target_groups":
        backend.describe_target_groups(None, None, None)  # Brings their lists of balancers up to date.
    return getattr(backend, store)


def fingerprint(resource, tags):
    buffer = io.BytesIO()
    Fingerprinter(buffer).dump(({name: value for name, value in vars(resource).items() if name not in bulky}, tags))
    return str(hash(buffer.getvalue()))


def fingerprints(service, account, region, store, ids=None):
    """A number per resource that changes when the resource does, so the gateway describes only those again."""
    backend = get_backend(service)[account][region]
    held = resources(backend, store)
    tags = backend.tags if service == "ec2" else {}
    return {key: fingerprint(held[key], tags.get(key)) for key in (held if ids is None else ids) if key in held}


# Never described, and costly to walk.
bulky = {"user_data", "filters", "_subnet_ip_generator", "_subnet_ips", "_unused_ips", "reserved_ips", "enis", "listeners"}
