"""Replaces the parts of moto whose cost grows with the account, or that load data which is rarely needed."""

import copy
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
from moto.ec2.models.security_groups import SecurityGroupBackend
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


def instances_of(backend, wanted=None):
    """By id, each instance and its reservation. moto never forgets one, so an index that has the wanted ones will do."""
    index = vars(backend).setdefault("instance_index", {})
    if wanted is None or any(key not in index for key in wanted):
        index.update((each.id, (each, held)) for held in backend.reservations.values() for each in held.instances)
    return {key: index[key] for key in (index if wanted is None else wanted) if key in index}


def get_instance_by_id(self, instance_id):
    return instances_of(self, [instance_id]).get(instance_id, [None])[0]


def get_instance(self, instance_id):
    instance = get_instance_by_id(self, instance_id)
    if not instance:
        raise InvalidInstanceIdError(instance_id)
    return instance


def get_reservations_by_instance_ids(self, instance_ids, filters=None):
    """Only the gateway asks this, for instances that exist, and it applies filters itself."""
    found = {}
    for instance, reservation in instances_of(self, instance_ids).values():
        if reservation.id not in found:
            found[reservation.id] = copy.copy(reservation)
            found[reservation.id].instances = []
        found[reservation.id].instances.append(instance)
    return list(found.values())


TaggedEC2Resource.get_tags = get_tags
InstanceBackend.get_instance = get_instance
InstanceBackend.get_instance_by_id = get_instance_by_id
InstanceBackend.get_reservations_by_instance_ids = get_reservations_by_instance_ids
SecurityGroupBackend.get_security_group_from_id = lambda self, group_id: next(
    (groups[group_id] for groups in self.groups.values() if group_id in groups), None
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


def resources(backend, store, wanted):
    """What a store holds, by id: at least the wanted ones."""
    if store == "instances":
        return {key: instance for key, (instance, _) in instances_of(backend, wanted).items()}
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
    held = resources(backend, store, ids)
    tags = backend.tags if service == "ec2" else {}
    return {key: fingerprint(held[key], tags.get(key)) for key in (held if ids is None else ids) if key in held}


# Never described, and costly to walk.
bulky = {"user_data", "filters", "_subnet_ip_generator", "_subnet_ips", "_unused_ips", "reserved_ips", "enis", "listeners"}
