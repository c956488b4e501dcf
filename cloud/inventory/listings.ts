import { declared } from '../declarations/declaration.ts';
import { parameters, secrets } from './bootstrap-data.ts';
import { hosts } from './ec2.ts';

for (const listing of [parameters, secrets, hosts]) declared.listings.add(listing);
